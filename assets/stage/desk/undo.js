// The Undo and Redo buttons and their keys. The history itself is the server's to move through.

import { button, html, icon } from "../dom.js";

const ICONS = {
  undo: "M9 4L3 10l6 6v-5h5.5a3.5 3.5 0 0 1 0 7H11v2h3.5a5.5 5.5 0 0 0 0-11H9z",
  redo: "M15 4l6 6-6 6v-5H9.5a3.5 3.5 0 0 0 0 7H13v2H9.5a5.5 5.5 0 0 1 0-11H15z",
};
// These have an undo of their own.
const TYPED_IN = "input:not([type=range], [type=checkbox], [type=radio], [role=combobox]), textarea, [role=dialog], [data-testid=stDataFrame]";

export class Undo {
  #buttons;
  #move;

  /** @param {(kind: "undo" | "redo") => void} move */
  constructor(move) {
    this.#move = move;
    const make = (/** @type {"undo" | "redo"} */ kind, /** @type {string} */ label) => button([icon(ICONS[kind]), html("span", {}, label)], label, () => move(kind));
    this.#buttons = { undo: make("undo", "Undo"), redo: make("redo", "Redo") };
    this.element = html("div", { class: "ml-undo" }, this.#buttons.undo, this.#buttons.redo);
  }

  /**
   * @param {{ undo?: boolean, redo?: boolean }} state what the server can do
   * @param {boolean} ahead whether actions are on their way, after which either may be possible
   */
  update({ undo, redo }, ahead) {
    this.#buttons.undo.disabled = !(undo || ahead);
    this.#buttons.redo.disabled = !(redo || ahead);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const key = event.key.toLowerCase();
    const typing = event.target instanceof Element && event.target.closest(TYPED_IN);
    if (!(event.ctrlKey || event.metaKey) || event.altKey || typing || this.element.hidden || !["z", "y"].includes(key)) return;
    event.preventDefault();
    // Even while the button is off: a control's edit may be on its way.
    this.#move(key === "y" || event.shiftKey ? "redo" : "undo");
  }
}
