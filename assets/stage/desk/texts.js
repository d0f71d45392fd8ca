// The large part of a visitor's work, in IndexedDB: scenes, tables and finished figures, by digest.

const TEXTS = "texts";
const PARTS_IN_RECORD = 8; // A browser may refuse one large record. Further ones are name.1, name.2, …
const SPARED_MS = 3_600_000; // A new text may be one that another tab is about to name.

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/**
 * @param {string} name
 * @param {number} record
 */
function keyOf(name, record) {
  return record ? `${name}.${record}` : name;
}

export class Texts {
  /** @type {Map<string, string[]>} Those that the browser refused to store. */
  #unstored = new Map();
  #database;
  #onFailure;

  /**
   * @param {string} name
   * @param {() => void} onFailure
   */
  constructor(name, onFailure) {
    this.#onFailure = onFailure;
    this.#database = Promise.resolve().then(() => {
      const request = indexedDB.open(name, 1);
      request.onupgradeneeded = () => request.result.createObjectStore(TEXTS).createIndex("time", "time");
      return resultOf(request);
    });
  }

  /**
   * Resolves once the change is committed.
   * @param {(store: IDBObjectStore) => unknown} change
   */
  async #write(change) {
    const transaction = (await this.#database).transaction(TEXTS, "readwrite");
    await Promise.all([
      new Promise((resolve, reject) => {
        transaction.oncomplete = resolve;
        transaction.onabort = () => reject(transaction.error);
      }),
      change(transaction.objectStore(TEXTS)),
    ]);
  }

  /** @param {Map<string, string[]>} texts each in the parts in which it travels */
  async put(texts) {
    if (!texts.size) return;
    try {
      const time = Date.now();
      await this.#write((store) => {
        for (const [name, parts] of texts) {
          for (let k = 0; k * PARTS_IN_RECORD < parts.length; k++) {
            const end = (k + 1) * PARTS_IN_RECORD;
            store.put({ parts: parts.slice(end - PARTS_IN_RECORD, end), time, more: end < parts.length }, keyOf(name, k));
          }
        }
      });
    } catch {
      texts.forEach((parts, name) => this.#unstored.set(name, parts));
      this.#onFailure();
    }
  }

  /**
   * @param {string} name
   * @returns {Promise<string[]>} its parts, or one empty part if it is not here
   */
  async get(name) {
    const parts = [];
    for (let k = 0; ; k++) {
      const reading = this.#database.then((database) => resultOf(database.transaction(TEXTS).objectStore(TEXTS).get(keyOf(name, k))));
      const record = await reading.catch(() => undefined);
      if (!record) return this.#unstored.get(name) ?? [""];
      parts.push(...record.parts);
      if (!record.more) return parts;
    }
  }

  /** @param {Set<string>} used the digests to keep */
  async sweep(used) {
    const sweeping = this.#write(async (store) => {
      const old = await resultOf(store.index("time").getAllKeys(IDBKeyRange.upperBound(Date.now() - SPARED_MS)));
      for (const key of old) if (!used.has(String(key).split(".")[0])) store.delete(key);
    });
    await sweeping.catch(this.#onFailure);
  }

  async clear() {
    await this.#write((store) => store.clear()).catch(this.#onFailure);
  }
}
