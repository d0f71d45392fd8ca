// Strips of images, one for each run, which follow the player.

import { card, html, lastAtMost } from "../dom.js";

/**
 * @typedef {{ label: string, run: number | null, rows: number[], images: string[] }} Strip
 * @typedef {{ name: string, title: string, reading: string, columns: string[], strips: Strip[] }} Panel
 */

export class Pictures {
  /** @type {{ strip: Strip, image: HTMLImageElement }[]} */
  #shown = [];
  #body = html("div", { class: "ml-strips" });
  #card = card("pictures", this.#body);
  element = this.#card.element;
  #stage;

  /** @param {{ cursors: { row: number }[] }} stage */
  constructor(stage) {
    this.#stage = stage;
  }

  /** @param {Panel} panel */
  update(panel) {
    this.#card.describe(panel);
    this.#shown = panel.strips.map((strip) => ({ strip, image: html("img", { alt: `The weights of ${strip.label}, for each class` }) }));
    const heads = html("div", {}, ...panel.columns.map((name) => html("b", {}, name)));
    this.#body.replaceChildren(html("span"), heads, ...this.#shown.flatMap(({ strip, image }) => [html(strip.run === null ? "small" : "span", {}, strip.label), image]));
  }

  seek() {
    for (const { strip, image } of this.#shown) {
      const source = strip.images[strip.run === null ? 0 : lastAtMost(strip.rows, this.#stage.cursors[strip.run].row)];
      if (image.getAttribute("src") !== source) image.src = source;
    }
  }

  remove() {}
}
