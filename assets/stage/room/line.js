// The websocket to the class. It comes back by itself, and sends each answer until it is confirmed.

import { randomName } from "../desk/seat.js";

/**
 * @typedef {import("../desk/seat.js").Seat} Seat
 * @typedef {{ type: string, [field: string]: any }} Message
 */

const RETRY_MS = [200, 500, 1000, 2000];
const SILENCE_MS = 10_000; // with an answer unconfirmed, after which the line counts as dead
const CHECK_MS = 25_000;

export class Line {
  /** @type {WebSocket | null} */
  #socket = null;
  #failures = 0;
  #timer = 0;
  #ended = false;
  #address;
  #hello;
  #seat;
  #store;
  #listener;

  /**
   * @param {URL} address
   * @param {{ release: string, code: string }} hello
   * @param {[Seat, () => void]} seat
   * @param {(message: Message) => void} listener hears the server's messages, and "offline"
   */
  constructor(address, hello, [seat, store], listener) {
    this.#address = address;
    this.#hello = { ...hello, token: seat.token };
    this.#seat = seat;
    this.#store = store;
    this.#listener = listener;
    // A phone that has slept may hold a socket that is long dead.
    for (const event of ["visibilitychange", "online"]) addEventListener(event, () => document.hidden || this.#connect());
    setInterval(() => this.#send({ kind: "ping", id: "" }), CHECK_MS);
    this.#connect();
  }

  #close() {
    clearTimeout(this.#timer);
    this.#timer = 0;
    if (this.#socket) Object.assign(this.#socket, { onopen: null, onmessage: null, onclose: null }).close();
    this.#socket = null;
  }

  #connect() {
    this.#close();
    if (this.#ended) return;
    const socket = (this.#socket = new WebSocket(this.#address));
    this.#timer = setTimeout(() => this.#drop(), SILENCE_MS);
    socket.onopen = () => [this.#hello, ...Object.values(this.#seat.unsent)].forEach((message) => this.#send(message));
    socket.onmessage = ({ data }) => this.#hear(JSON.parse(data));
    socket.onclose = () => this.#drop();
  }

  #drop() {
    this.#close();
    this.#listener({ type: "offline" });
    // The room's phones do not all come back at the same moment.
    this.#timer = setTimeout(() => this.#connect(), (RETRY_MS[this.#failures++] ?? RETRY_MS.at(-1)) * (0.5 + Math.random()));
  }

  /** @param {object} message */
  #send(message) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return;
    this.#socket.send(JSON.stringify(message));
    this.#timer ||= setTimeout(() => this.#drop(), SILENCE_MS);
  }

  /**
   * @param {string} question a later answer to it takes this one's place
   * @param {{ kind: string, [field: string]: unknown }} fields
   */
  answer(question, fields) {
    this.#send((this.#seat.unsent[question] = { ...fields, id: randomName() }));
    this.#store();
  }

  /** @param {Message} message */
  #hear(message) {
    clearTimeout(this.#timer);
    this.#timer = this.#failures = 0;
    const [question] = Object.entries(this.#seat.unsent).find(([, { id }]) => id === message.id) ?? [];
    if (question) delete this.#seat.unsent[question];
    if (message.type === "refused") {
      this.#ended = true;
      this.#close();
    } else this.#store();
    this.#listener({ ...message, question });
  }
}
