// What this tab keeps in the browser. docs/architecture.md describes the format.
//
// Each tab writes a shelf of its own, so that two tabs never overwrite each other's work. A new tab
// begins with the newest value of each name on any shelf.

import { Texts } from "./texts.js";

/**
 * @typedef {{ id: number, kind: string, [field: string]: unknown }} Action
 * @typedef {object} Shelf
 * @property {1} version
 * @property {number} time when it was last written
 * @property {boolean} apart whether it began in the presenter's or the embedded view, and is shared with no other tab
 * @property {boolean} open whether its tab may still be open
 * @property {Record<string, [number, unknown]>} values the server's values, each with the time of its change
 * @property {Record<string, Record<string, unknown>>} views the tool, zoom and time of each stage
 * @property {Action[]} outbox the actions that `values` do not hold yet
 * @property {number} done the id of the last one that they do
 * @typedef {object} Session what ends with the tab
 * @property {string} id of its shelf
 * @property {Record<string, unknown>} values
 * @property {string | null} desk
 * @property {number} saved the version of that desk's values which the browser has
 * @property {string[]} written the last addresses that the page gave itself
 */

const TAB_ONLY = "tab."; // as in mdcore/server/shelf.py
const DIGEST = /[0-9a-f]{16}/g;
const MOST_CLOSED = 12; // shelves of each kind
const ABANDONED_MS = 30 * 86_400_000;

/** A random name. `crypto.randomUUID` is not there on a class's plain HTTP. */
export function newName() {
  return [...crypto.getRandomValues(new Uint32Array(2))].map((part) => part.toString(36)).join("");
}

/**
 * @param {Shelf[]} shelves oldest first
 * @param {boolean} apart
 * @returns {Shelf}
 */
function merged(shelves, apart) {
  /** @type {Shelf["values"]} */
  const values = {};
  for (const [name, entry] of shelves.flatMap((shelf) => Object.entries(shelf.values))) {
    if (entry[0] >= (values[name]?.[0] ?? 0)) values[name] = entry;
  }
  const { views = {}, outbox = [], done = 0 } = shelves.at(-1) ?? {};
  return { version: 1, time: 0, apart, open: true, values, views, outbox, done };
}

export class Store {
  /** Whether this tab had no shelf before. */
  isNew = true;
  /** @type {Session} */
  session = { id: newName(), values: {}, desk: null, saved: 0, written: [] };
  #ended = false;
  #prefix;
  #sessionKey;
  #onFailure;

  /**
   * @param {object} place
   * @param {string} place.base the app's path, since two apps may share an origin
   * @param {string} place.frame tells apart the frames of one course page
   * @param {boolean} place.apart
   * @param {() => void} onFailure called when the browser refuses to store something
   */
  constructor({ base, frame, apart }, onFailure) {
    this.#prefix = `mirror-lab ${base} `;
    this.#sessionKey = `${this.#prefix}tab ${frame}`;
    this.#onFailure = onFailure;
    this.texts = new Texts(`${this.#prefix}texts`, onFailure);
    this.shelf = merged([], apart);
    this.#attempt(() => this.#restore(apart));
    addEventListener("pagehide", () => {
      this.shelf.open = false;
      this.write();
    });
  }

  /** @param {() => void} step */
  #attempt(step) {
    try {
      step();
    } catch {
      this.#onFailure();
    }
  }

  /** @returns {[string, Shelf][]} each with its key, oldest first */
  #shelves() {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(`${this.#prefix}shelf `));
    /** @type {[string, Shelf][]} */
    const shelves = keys.map((key) => [key, JSON.parse(localStorage.getItem(key) ?? "{}")]);
    return shelves.sort((a, b) => a[1].time - b[1].time);
  }

  /** @param {boolean} apart */
  #restore(apart) {
    const readable = this.#shelves().filter(([, shelf]) => shelf.version === 1);
    /** @type {Session | null} */
    const before = JSON.parse(sessionStorage.getItem(this.#sessionKey) ?? "null");
    const own = readable.find(([key]) => key === `${this.#prefix}shelf ${before?.id}`)?.[1];
    if (before && own) {
      // A shelf that is still open is that of the tab which this one duplicates.
      this.session = own.open ? { ...before, id: this.session.id, desk: null } : before;
      this.shelf = { ...own, open: true };
      this.isNew = false;
    } else if (!apart) {
      this.shelf = merged(readable.map(([, shelf]) => shelf).filter((shelf) => !shelf.apart), apart);
    }
    if (this.isNew) {
      // What the older shelves still had to offer is on this one now.
      const closed = readable.filter(([, shelf]) => shelf.apart === apart && (!shelf.open || shelf.time < Date.now() - ABANDONED_MS));
      for (const [key] of closed.slice(0, -MOST_CLOSED)) localStorage.removeItem(key);
    }
    this.write();
    this.texts.sweep(new Set(JSON.stringify(this.#shelves()).match(DIGEST)));
  }

  write() {
    if (this.#ended) return;
    this.shelf.time = Date.now();
    this.#attempt(() => {
      localStorage.setItem(`${this.#prefix}shelf ${this.session.id}`, JSON.stringify(this.shelf));
      sessionStorage.setItem(this.#sessionKey, JSON.stringify(this.session));
    });
  }

  /** The values as the server takes them. */
  get values() {
    const shared = Object.entries(this.shelf.values).map(([name, [, value]]) => [name, value]);
    return Object.fromEntries([...shared, ...Object.entries(this.session.values)].filter(([, value]) => value !== null));
  }

  /** @param {{ values: Record<string, unknown>, done: number, version: number }} changes */
  save({ values, done, version }) {
    for (const [name, value] of Object.entries(values)) {
      if (name.startsWith(TAB_ONLY)) this.session.values[name] = value;
      else this.shelf.values[name] = [Date.now(), value];
    }
    this.shelf.done = done;
    this.shelf.outbox = this.shelf.outbox.filter((action) => action.id > done);
    this.session.saved = version;
    this.write();
  }

  /**
   * Number an action, and keep it until the server has done it.
   * @param {{ kind: string }} fields
   * @returns {Action}
   */
  enqueue(fields) {
    const action = { ...fields, id: (this.shelf.outbox.at(-1)?.id ?? this.shelf.done) + 1 };
    this.shelf.outbox.push(action);
    this.write();
    return action;
  }

  /** Forget the work of every tab. */
  async wipe() {
    this.#end();
    await this.texts.clear();
    this.#attempt(() => {
      for (const [key] of this.#shelves()) localStorage.removeItem(key);
      localStorage.setItem(`${this.#prefix}wiped`, newName());
    });
  }

  /** @param {() => void} listener called when another tab has wiped everything */
  onWiped(listener) {
    addEventListener("storage", ({ key }) => {
      if (key !== `${this.#prefix}wiped`) return;
      this.#end();
      listener();
    });
  }

  #end() {
    this.#ended = true;
    this.#attempt(() => {
      localStorage.removeItem(`${this.#prefix}shelf ${this.session.id}`);
      sessionStorage.removeItem(this.#sessionKey);
    });
  }
}
