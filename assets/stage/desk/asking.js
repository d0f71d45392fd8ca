// A button that asks before it does what cannot be undone.

import { html } from "../dom.js";

/**
 * @param {string} label
 * @param {(event: MouseEvent) => void} act
 * @param {string} [look] a class
 */
export function textButton(label, act, look = "") {
  return html("button", { type: "button", class: `ml-outlined ${look}`, onclick: act }, label);
}

/**
 * @param {{ label: string, question: string, yes: string }} words
 * @param {() => void} act
 */
export function asking({ label, question, yes }, act) {
  const element = html("span", { class: "ml-asking" });
  const close = () => {
    element.replaceChildren(opener);
    opener.focus();
  };
  const open = () => {
    // The second half of a double click on the opener is no answer.
    const no = textButton("Keep", ({ detail }) => detail < 2 && close());
    const agree = textButton(yes, ({ detail }) => detail < 2 && [close(), act()], "ml-grave");
    element.replaceChildren(html("span", {}, question), agree, no);
    no.focus();
  };
  const opener = textButton(label, open);
  element.append(opener);
  return element;
}
