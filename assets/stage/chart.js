// A Plotly chart, drawn once for each new result. Playing only slides a veil over its future.

import { button, card, download, html } from "./dom.js";

const MARGIN = { t: 6, r: 16, b: 40, l: 52 };
const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false, doubleClick: false };

// Streamlit's own charts overwrite window.Plotly, so this copy is kept by reference.
const loaded = new Promise(function load(resolve) {
  const src = new URL("plotly.min.js", import.meta.url);
  const onerror = () => setTimeout(load, 2000, resolve);
  document.head.append(html("script", { src, onload: () => resolve(window.Plotly), onerror }));
});

export class Chart {
  constructor(stage, panel) {
    this.stage = stage;
    this.plot = html("div");
    this.veil = html("div", { class: "ml-veil" });
    const { scale } = stage.theme;
    this.margin = Object.fromEntries(Object.entries(MARGIN).map(([side, size]) => [side, size * scale]));
    const inset = `inset:${Object.values(this.margin).join("px ")}px`;
    this.body = html("div", { class: `ml-plot ${panel.tall ? "ml-tall" : ""}`, role: "img", style: panel.height ? `height:${panel.height}px` : null }, this.plot, html("div", { class: "ml-window", style: inset }, this.veil));
    this.card = card("chart", this.body);
    this.element = this.card.element;
    this.card.tools.append(
      button("Fit", "Fit the view", () => this.fit()),
      button("SVG", `Download ${panel.title} as SVG`, () => this.save()),
    );
    this.observer = new ResizeObserver(([{ contentRect }]) => {
      if (this.panel && Math.abs(contentRect.width - this.width) >= 1) this.draw();
    });
    this.observer.observe(this.body);
  }

  update(panel) {
    [this.panel, this.runs, this.generation] = [panel, this.stage.runs, this.stage.data.generation];
    this.card.describe(panel);
    this.body.setAttribute("aria-label", `${panel.title}. ${panel.summary}`);
    return this.draw();
  }

  layout(size) {
    const { text, background, font, scale } = this.stage.theme;
    const { xaxis, yaxis, shapes } = structuredClone(this.panel.figure.layout);
    const style = (axis, zoomed) => ({
      ...axis,
      ...(zoomed && { range: [...zoomed], autorange: false }),
      title: { ...axis.title, standoff: 4, font: { size: 12 * scale } },
      gridcolor: "rgba(138,143,156,0.18)",
      zerolinecolor: "rgba(138,143,156,0.5)",
      tickangle: 0,
    });
    // A zoom lasts until the data is replaced or the time axis changes its meaning.
    const epoch = [this.generation, xaxis.title.text].join();
    const kept = this.stage.port.recall(`zoom of ${this.panel.name}`);
    if (epoch !== this.epoch) [this.epoch, this.zoom] = [epoch, kept?.epoch === epoch ? kept.zoom : {}];
    return {
      ...size,
      shapes,
      xaxis: style(xaxis, this.zoom.xaxis),
      yaxis: style(yaxis, this.zoom.yaxis),
      margin: { ...this.margin, autoexpand: false },
      font: { color: text, family: font, size: 11 * scale },
      paper_bgcolor: background,
      plot_bgcolor: background,
      showlegend: false,
      hovermode: "closest",
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    };
  }

  traces() {
    const { scale, background } = this.stage.theme;
    const shadow = ["1px 1px", "-1px 1px", "1px -1px", "-1px -1px", "2px 0", "-2px 0"].map((side) => `${side} 1px ${background}`).join();
    return this.panel.figure.data.map((trace) => {
      if (!trace.line) return { ...trace, textfont: { shadow, weight: 600 } };
      const run = !trace.x && this.runs[trace.meta];
      return { ...trace, ...(run && { x: run.at, text: run.times }), line: { ...trace.line, width: trace.line.width * scale } };
    });
  }

  async draw() {
    const Plotly = await loaded;
    const first = !this.plot.layout;
    this.width = this.body.clientWidth;
    if (!this.width || this.removed) return;
    const size = { width: this.width, height: this.body.clientHeight };
    await Plotly.react(this.plot, this.traces(), this.layout(size), CONFIG);
    if (first) {
      this.plot.on("plotly_relayout", (change) => this.onZoom(change));
      this.plot.ondblclick = () => this.fit();
    }
    this.seek();
  }

  onZoom(change) {
    for (const axis of ["xaxis", "yaxis"]) {
      const ends = [0, 1].map((end) => change[`${axis}.range[${end}]`]);
      if (ends.some(Number.isFinite)) this.zoom[axis] = ends.map((end, i) => end ?? this.plot.layout[axis].range[i]);
    }
    this.rememberZoom();
    this.seek();
  }

  fit() {
    this.zoom = {};
    this.rememberZoom();
    this.draw();
  }

  rememberZoom() {
    this.stage.port.remember(`zoom of ${this.panel.name}`, { epoch: this.epoch, zoom: this.zoom });
  }

  seek() {
    const [from, to] = this.plot.layout?.xaxis.range ?? [0, 0];
    const { position, timeline } = this.stage.player;
    const share = !timeline || this.panel.timeless || position >= timeline.at.at(-1) || to === from ? 1.1 : Math.max(0, (position - from) / (to - from));
    this.veil.style.transform = `translateX(${100 * share}%)`;
  }

  // The whole chart at a size for print, with its title and a legend.
  async save() {
    const size = { width: 760, height: 420 };
    const layout = {
      ...this.layout(size),
      title: { text: this.panel.title, x: 0.02 },
      font: { color: this.stage.theme.text, family: "Helvetica, Arial, sans-serif", size: 13 },
      margin: { l: 70, r: 20, t: 44, b: 52 },
      showlegend: true,
    };
    const address = await (await loaded).toImage({ data: this.traces(), layout }, { format: "svg", ...size });
    download(`${this.panel.name}.svg`, "image/svg+xml", decodeURIComponent(address.slice(address.indexOf(",") + 1)));
  }

  remove() {
    this.removed = true;
    this.observer.disconnect();
    loaded.then((Plotly) => Plotly.purge(this.plot));
  }
}
