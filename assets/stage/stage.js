// The stage: lays out the server's panels and keeps them all at the player's time.

import { Chart } from "./chart.js";
import { button, html, lastAtMost, legend, say, swatch } from "./dom.js";
import { Plane } from "./plane.js";
import { Player } from "./player.js";
import { Table } from "./table.js";

const PANELS = { plane: Plane, chart: Chart, table: Table };
const SLOW_MS = 1500;
const PRESENTER_KEYS = { ArrowLeft: -5, PageUp: -5, ArrowRight: 5, PageDown: 5, Home: -1e9, End: 1e9 };
const RETRY_MS = 5000;
const stages = new WeakMap();

await new Promise((onload) => {
  const href = new URL("stage.css", import.meta.url);
  document.head.append(html("link", { rel: "stylesheet", href, onload, onerror: onload }));
});

export function render(root, component) {
  if (!stages.has(root)) stages.set(root, new Stage(root));
  stages.get(root).update(component);
}

export function remove(root) {
  stages.get(root)?.remove();
  stages.delete(root);
}

// So that a reload loses nothing. Streamlit's own way adds every edit to the Back button.
function showInAddress(parameter, value) {
  const address = new URL(location.href);
  if (value) address.searchParams.set(parameter, value);
  else address.searchParams.delete(parameter);
  if (address.href !== location.href) history.replaceState(history.state, "", address);
}

class Stage {
  panels = new Map();
  focused = null;

  constructor(root) {
    this.player = new Player(() => this.seek());
    this.activity = html("span");
    this.bar = html("progress", { max: 1, "aria-label": "Progress" });
    this.stop = button("Stop", "Stop computing", () => this.tell("order", { action: "stop" }));
    this.resume = button("Run again", "Run again", () => this.tell("order", { action: "again" }));
    this.work = html("div", { class: "ml-work", hidden: "" }, this.bar, this.activity, this.stop, this.resume);
    this.messages = html("div", { class: "ml-messages", role: "status" });
    this.key = html("div", { class: "ml-key" });
    this.grid = html("div", { class: "ml-grid" });
    this.notes = html("section", { class: "ml-notes" });
    this.element = html("div", { class: "ml-stage" }, this.player.element, this.key, this.grid, this.notes, this.work);
    root.append(this.element);
    document.addEventListener("keydown", this.onKey);
  }

  // A presenter needs no focus: Space plays, and the arrows or a clicker step, if no lesson does.
  onKey = (event) => {
    const frames = !this.data?.lesson && PRESENTER_KEYS[event.key];
    if (!(this.theme?.scale > 1 && this.data.timeline) || event.target.closest("input, select, textarea")) return;
    if (frames) this.player.step(frames);
    else if (event.key === " " && !event.target.closest("button")) this.player.toggle.click();
    else return;
    event.preventDefault();
  };

  update(component) {
    this.component = component;
    const { figures: sent, ...state } = component.data;
    const figures = (this.figures = sent || this.figures);
    if (!figures) return this.poll();
    if (state.link) showInAddress(...state.link);
    this.showWork(state);
    const style = getComputedStyle(this.element);
    const [text, background] = ["text", "background"].map((name) => style.getPropertyValue(`--st-${name}-color`).trim());
    const scale = Number(style.getPropertyValue("--ml-scale")) || 1;
    const signature = [state.revision, state.edit, text, scale].join();
    if (signature === this.signature) return;
    this.signature = signature;
    this.theme = { text, background, font: style.fontFamily, scale };
    const data = (this.data = { ...state, ...JSON.parse(figures) });
    // Until a new scene has its first results, the old figures stay, so that nothing flickers.
    const waiting = data.activity && !data.runs.length && this.runs;
    this.element.classList.toggle("ml-waiting", Boolean(waiting));
    if (!waiting) this.show(data);
  }

  show(data) {
    this.runs = data.runs;
    if (this.focused >= this.runs.length) this.focused = null;
    this.player.element.hidden = !data.timeline;
    if (data.lesson && data.generation !== this.generation) {
      this.player.pause();
      this.player.untouched = true;
    }
    this.generation = data.generation;
    if (data.timeline) this.player.load(data.timeline);
    this.key.replaceChildren(...(data.key ?? []).map((pen) => html("span", {}, ...legend(pen))));
    const names = data.panels.map((panel) => panel.name);
    const arrangement = [this.theme.scale, ...names].join();
    if (arrangement !== this.arrangement) {
      this.arrangement = arrangement;
      for (const panel of this.panels.values()) panel.remove();
      this.panels = new Map(data.panels.map((panel) => [panel.name, new PANELS[panel.kind](this, panel)]));
      const elements = [...this.panels.values()].map((panel) => panel.element);
      data.panels.forEach(({ span }, k) => span && (elements[k].dataset.span = span));
      // Messages come below the pictures, so that the board does not move under a dragged point.
      elements.splice([...data.panels, {}].findIndex((panel) => panel.kind !== "plane"), 0, this.messages);
      this.grid.replaceChildren(...elements);
    }
    this.messages.replaceChildren(...data.messages.map(({ level, text }) => html("p", { class: `ml-${level}` }, text)));
    this.showNotes();
    this.locate();
    const drawn = data.panels.map((panel) => this.panels.get(panel.name).update(panel));
    this.seek();
    Promise.all(drawn).then(() => {
      if (this.data !== data) return;
      Object.assign(this.element.dataset, { revision: data.revision, busy: Boolean(data.activity) });
    });
  }

  showWork({ activity, progress, stopped, poll }) {
    clearTimeout(this.slow);
    this.work.hidden = !activity && !stopped;
    this.bar.hidden = this.stop.hidden = !activity;
    this.resume.hidden = Boolean(activity);
    this.bar.value = progress ?? 0;
    say(this.activity, activity || "Stopped early.");
    clearTimeout(this.polling);
    if (activity) this.polling = setTimeout(() => this.poll(), poll);
  }

  // The answer cancels the retry, so questions never pile up on a busy server.
  poll() {
    this.tell("poll", { revision: this.data?.revision });
    this.polling = setTimeout(() => this.poll(), RETRY_MS);
  }

  tell(kind, message) {
    const id = Math.random().toString(36).slice(2);
    this.component.setStateValue(kind, { id, ...message });
    if (kind === "edit" || kind === "aim") {
      clearTimeout(this.slow);
      this.slow = setTimeout(() => this.showBusy(), SLOW_MS);
    }
    return id;
  }

  showBusy() {
    this.work.hidden = false;
    this.bar.hidden = this.stop.hidden = this.resume.hidden = true;
    say(this.activity, "The server is busy. Your turn is coming.");
  }

  showNotes() {
    const items = this.runs.map((run) => {
      const verdict = html("b", {}, `${run.label}: ${run.covered ? "covered" : "not covered"}.`);
      return html("li", {}, swatch(run), html("span", {}, verdict, ` ${run.note}`));
    });
    this.notes.hidden = !items.length || Boolean(this.data.lesson);
    this.notes.replaceChildren(html("h3", {}, "Does the theory cover these runs?"), html("ul", {}, ...items));
  }

  // Each run's row at the player's time, and how far it is on the way to the next row.
  locate() {
    const { position } = this.player;
    this.cursors = this.runs.map(({ at }) => {
      const row = lastAtMost(at, position);
      const last = row === at.length - 1;
      return { row, share: last ? 0 : (position - at[row]) / (at[row + 1] - at[row]), past: last && position > at[row] };
    });
  }

  seek() {
    this.locate();
    for (const panel of this.panels.values()) panel.seek();
  }

  focus(run) {
    this.focused = this.focused === run ? null : run;
    for (const panel of this.panels.values()) panel.refocus?.();
  }

  remove() {
    clearTimeout(this.polling);
    document.removeEventListener("keydown", this.onKey);
    this.player.pause();
    for (const panel of this.panels.values()) panel.remove();
    this.element.remove();
  }
}
