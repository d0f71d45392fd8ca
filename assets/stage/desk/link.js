// The websocket to this tab's desk on the server. It comes back by itself, and loses no action.

const RETRY_MS = [200, 500, 1000, 2000];
const SILENCE_MS = 20_000; // with an action unanswered, after which the line counts as dead

/**
 * @typedef {{ type: string, [field: string]: any }} Message
 * @typedef {import("./storage.js").Store} Store
 */

export class Link {
  /** Whether the server has answered on the present socket. */
  online = false;
  /** @type {WebSocket | null} Set once it has said hello. */
  #socket = null;
  /** @type {Map<string, string[]>} The texts that belong to the next save. */
  #texts = new Map();
  /** Reads and writes of the store, in the order in which the server asked for them. */
  #storing = Promise.resolve();
  #unstored = 0;
  #failures = 0;
  #figures = 0;
  #silence = 0;
  #address;
  #release;
  #store;
  #listener;

  /**
   * @param {URL} address
   * @param {string} release
   * @param {Store} store
   * @param {(message: Message) => void} listener hears the server's messages, and "saved" and "offline"
   */
  constructor(address, release, store, listener) {
    this.#address = address;
    this.#release = release;
    this.#store = store;
    this.#listener = listener;
    this.#connect();
  }

  /** Whether the browser has stored the result of everything that was done. */
  get idle() {
    return this.online && !this.#unstored && !this.#store.shelf.outbox.length;
  }

  #connect() {
    const socket = new WebSocket(this.#address);
    socket.onopen = async () => {
      await this.#storing;
      if (socket.readyState !== WebSocket.OPEN) return;
      const { session, shelf, values } = this.#store;
      this.#socket = socket;
      this.#figures = 0;
      this.#texts = new Map();
      this.#send({ type: "hello", release: this.#release, desk: session.desk, saved: session.saved, done: shelf.done, values });
      for (const action of shelf.outbox) this.#send({ type: "act", action });
      this.#expectAnswer();
    };
    socket.onmessage = ({ data }) => this.#hear(JSON.parse(data));
    socket.onclose = () => this.#drop(socket);
  }

  /** @param {WebSocket} socket */
  #drop(socket) {
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    this.#socket = null;
    this.online = false;
    this.#heard();
    this.#listener({ type: "offline" });
    setTimeout(() => this.#connect(), RETRY_MS[this.#failures++] ?? RETRY_MS.at(-1));
  }

  #expectAnswer() {
    const socket = this.#socket;
    if (!socket || this.#silence) return;
    this.#silence = setTimeout(() => {
      this.#silence = 0;
      if (socket.bufferedAmount > 1e5) this.#expectAnswer();
      else this.#drop(socket);
    }, SILENCE_MS);
  }

  #heard() {
    clearTimeout(this.#silence);
    this.#silence = 0;
  }

  /** @param {Message} message */
  #send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  /**
   * Have the server do something exactly once, now or when it is back.
   * @param {{ kind: string, [field: string]: unknown }} fields
   * @returns {number} the action's id
   */
  act(fields) {
    const action = this.#store.enqueue(fields);
    this.#send({ type: "act", action });
    this.#expectAnswer();
    return action.id;
  }

  /**
   * Tell the server something that is worthless later.
   * @param {{ kind: string, [field: string]: unknown }} fields
   */
  hint(fields) {
    this.#send({ type: "act", action: { ...fields, id: null } });
  }

  /** @param {Message} message */
  #hear(message) {
    this.#heard();
    if (message.type === "text") this.#texts.set(message.name, [...(this.#texts.get(message.name) ?? []), message.part]);
    else if (message.type === "save") this.#save(message.values, message.done, message.version);
    else if (message.type === "need") this.#inTurn(() => this.#supply(message.names));
    else {
      if (message.type === "welcome") this.#welcome(message.desk);
      if ("figures" in message) this.#acknowledge(++this.#figures);
      this.#listener(message);
    }
  }

  /** @param {string} desk */
  #welcome(desk) {
    const { session } = this.#store;
    if (desk !== session.desk) Object.assign(session, { desk, saved: 0 });
    this.online = true;
    this.#failures = 0;
  }

  /**
   * The server holds further figures back until these are on the screen.
   * @param {number} count
   */
  #acknowledge(count) {
    const socket = this.#socket;
    requestAnimationFrame(() => socket === this.#socket && this.#send({ type: "drawn", count }));
  }

  /** @param {() => Promise<void>} step */
  #inTurn(step) {
    this.#unstored++;
    this.#storing = this.#storing.then(step).then(() => {
      this.#unstored--;
      this.#listener({ type: "saved" });
    });
  }

  /**
   * The texts go first, so that no stored value names one that is missing.
   * @param {Record<string, unknown>} values
   * @param {number} done
   * @param {number} version
   */
  #save(values, done, version) {
    const texts = this.#texts;
    this.#texts = new Map();
    this.#inTurn(async () => {
      await this.#store.texts.put(texts);
      this.#store.save({ values, done, version });
      this.#send({ type: "saved", version });
    });
  }

  /** @param {string[]} names */
  async #supply(names) {
    for (const name of names) {
      const parts = await this.#store.texts.get(name);
      parts.forEach((part, k) => this.#send({ type: "text", name, part, last: k === parts.length - 1 }));
    }
  }
}
