// Edits the board's points by mouse, touch and keyboard. They move at once; the server follows.

import { button, format, html, say, set, svg } from "./dom.js";
import { marker } from "./shapes.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const KEYS =
  "Arrows move · Enter adds a point or lets go · N and P select the next and previous point · " +
  "F flips the class · Delete removes · Ctrl+Z undoes";
const MOST_UNDOS = 200;

export class Editor {
  tool = 1; // the class to add, or 0 to erase
  selected = null;
  crosshair = null;
  undos = [];
  sent = null; // the id of the newest edit that the server has not yet answered

  constructor(plane) {
    this.plane = plane;
    this.toolButtons = new Map([1, -1, 0].map((tool) => [tool, html("button", { type: "button", onclick: () => this.use(tool) })]));
    this.undoButton = button("Undo", "Undo", () => this.undo());
    this.clearButton = button("Clear", "Clear the board", () => this.commit([]));
    const group = html("span", { class: "ml-choice", role: "group", "aria-label": "A click on the board" }, ...this.toolButtons.values());
    this.bar = html("span", { class: "ml-editing" }, group, this.undoButton, this.clearButton);
    plane.card.tools.append(this.bar);
    this.voice = html("p", { class: "ml-unseen", "aria-live": "polite" });
    plane.surface.append(html("p", { class: "ml-keys" }, KEYS), this.voice);
    set(plane.surface, {
      role: "application",
      tabindex: 0,
      "aria-description": KEYS,
      onkeydown: (event) => this.onKey(event),
      oncontextmenu: (event) => this.onMenu(event),
      onblur: () => this.select(null, null),
    });
  }

  get points() {
    return this.plane.points;
  }

  receive(panel, fresh) {
    this.editable = panel.editable;
    this.bar.hidden = !panel.editable;
    if (this.sent === this.plane.stage.data.edit || fresh) this.sent = null;
    if (this.sent || this.plane.gesture?.held) return;
    const { points, axes, classes } = panel;
    if (this.saved && JSON.stringify(points) !== JSON.stringify(this.saved.points)) {
      if (this.saved.whole) this.remember();
      this.selected = null;
    }
    this.saved = { points, axes, classes, whole: panel.editable };
    this.plane.points = points;
    this.showTools();
  }

  showTools() {
    for (const [tool, element] of this.toolButtons) {
      const name = this.saved.classes[tool > 0 ? 0 : 1];
      const label = tool ? `Add points of class ${name}` : "Erase points";
      const sign = () => svg("svg", { width: 16, height: 16 }, marker(tool, [8, 8], this.plane.stage.theme));
      element.replaceChildren(...(tool ? [sign(), html("span", {}, name)] : ["Erase"]));
      set(element, { title: label, "aria-label": label, "aria-pressed": tool === this.tool });
    }
    this.undoButton.disabled = !this.undos.length;
    this.clearButton.disabled = !this.points.length;
  }

  use(tool) {
    this.tool = tool;
    this.showTools();
  }

  remember() {
    this.undos = [...this.undos.slice(-MOST_UNDOS), this.saved];
  }

  commit(points, selected = null) {
    this.remember();
    this.send({ ...this.saved, points }, selected);
  }

  undo() {
    if (this.undos.length) this.send(this.undos.pop(), null);
  }

  send(state, selected) {
    this.saved = state;
    this.plane.points = state.points;
    this.sent = this.plane.stage.tell("edit", state);
    this.showTools();
    this.select(selected, this.crosshair);
  }

  select(index, crosshair) {
    [this.selected, this.crosshair] = [index, crosshair];
    const { points, plane } = this;
    if (index !== null) say(this.voice, `Point ${index + 1} of ${points.length}: ${plane.nameOf(points[index])}`);
    else if (crosshair) say(this.voice, `Cursor at ${crosshair.map((value) => format(value)).join(", ")}. ${points.length} points.`);
    plane.drawPoints();
  }

  // The selection's ring or the keyboard's crosshair.
  marks() {
    const place = this.selected === null ? this.crosshair : this.points[this.selected];
    if (!place) return [];
    const [x, y] = this.plane.view.toScreen(place);
    const d = this.selected === null ? `M${x - 10} ${y}h20M${x} ${y - 10}v20` : `M${x - 11} ${y - 11}h22v22h-22z`;
    return [svg("path", { d, class: "ml-mark" })];
  }

  // A place in data, rounded to about a pixel so that the table and the link stay short.
  snap(place, pixels = 0.5) {
    const step = this.plane.view.roundStep(pixels);
    return place.slice(0, 2).map((value) => Number((Math.round(value / step) * step).toPrecision(12)));
  }

  nearest([x, y], reach = 12) {
    let found = null;
    this.points.forEach((point, index) => {
      const [px, py] = this.plane.view.toScreen(point);
      const distance = Math.hypot(px - x, py - y);
      if (distance <= reach) [found, reach] = [index, distance];
    });
    return this.editable ? found : null;
  }

  add(place, label) {
    if (this.points.length < this.plane.panel.mostPoints) this.commit([...this.points, [...place, label]]);
    else this.plane.stage.messages.replaceChildren(html("p", { class: "ml-warning" }, `The board holds at most ${this.points.length} points.`));
  }

  erase(index) {
    this.commit(this.points.toSpliced(index, 1));
  }

  hover(pixel) {
    const onPoint = this.nearest(pixel) !== null;
    this.plane.surface.style.cursor = onPoint ? (this.tool ? "grab" : "pointer") : this.tool && this.editable ? "crosshair" : "";
  }

  grab(pixel, { pointerType }) {
    this.held = this.nearest(pixel, pointerType === "touch" ? 22 : 12);
    this.select(this.held, null);
    return this.held !== null;
  }

  drag(pixel) {
    const { view } = this.plane;
    this.plane.points = this.points.with(this.held, [...this.snap(view.toData(view.clamp(pixel))), this.points[this.held][2]]);
    this.plane.drawPoints();
  }

  release(moved) {
    if (moved) this.commit(this.points, this.held);
    else if (!this.tool) this.erase(this.held);
  }

  tap(pixel, otherClass) {
    if (this.tool && this.editable) this.add(this.snap(this.plane.view.toData(pixel)), otherClass ? -this.tool : this.tool);
  }

  onMenu(event) {
    const index = this.nearest(this.plane.pixel(event));
    if (index === null) return;
    event.preventDefault();
    if (!this.plane.gesture) this.erase(index);
  }

  onKey(event) {
    const { selected, points, plane } = this;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const point = selected === null ? null : points[selected];
    const here = point?.slice(0, 2) ?? this.crosshair ?? this.snap(plane.view.centre, 8);
    if (!this.editable || plane.gesture) return;
    if (event.ctrlKey || event.metaKey || event.altKey) {
      if (key !== "z") return;
      this.undo();
    } else if (key in ARROWS) {
      const step = plane.view.roundStep(8) * (event.shiftKey ? 5 : 1);
      const place = here.map((value, axis) => Number((value + step * ARROWS[key][axis]).toPrecision(12)));
      if (point) this.commit(points.with(selected, [...place, point[2]]), selected);
      else if (plane.view.holds(plane.view.toScreen(place))) this.select(null, place);
    } else if (key === "Enter" || key === " " || key === "Escape") {
      this.select(null, here);
      if (!point && key !== "Escape") this.add(here, this.tool || 1);
    } else if ((key === "n" || key === "p") && points.length) {
      const step = key === "n" ? 1 : -1;
      this.select(((selected ?? (step > 0 ? -1 : 0)) + step + points.length) % points.length, null);
    } else if (key === "f") {
      if (point) this.commit(points.with(selected, [...here, -point[2]]), selected);
      else this.use(-this.tool || 1);
    } else if (key === "Delete" || key === "Backspace") {
      if (point) this.erase(selected);
    } else return;
    event.preventDefault();
    event.stopPropagation();
  }
}
