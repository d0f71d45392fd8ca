// Draws one trace of a Plotly figure, in the few forms that mdcore/figures/chart.py makes.

import { format, svg } from "../dom.js";
import { spread } from "../words/spread.js";

/**
 * @typedef {object} Trace
 * @property {string} mode "lines", "markers", both with a "+", or "text"
 * @property {(number | null)[]} x
 * @property {(number | null)[]} y
 * @property {string} [name]
 * @property {string[]} [text]
 * @property {(number | null)[]} [customdata]
 * @property {{ color: string[] }} [textfont]
 * @property {string} [hovertemplate]
 * @property {{ color?: string, width: number, dash?: string, shape?: "hv" }} [line]
 * @property {{ symbol: string, size: number }} [marker]
 * @property {"toself" | "tozeroy"} [fill]
 * @property {string} [fillcolor]
 * @typedef {{ text: string, background: string, scale: number }} Theme
 * @typedef {([number, number] | null)[]} Pixels with null where the line breaks
 */

/** @param {number} pixel Far beyond the picture, a dashed line would take long to draw. */
const near = (pixel) => Math.round(10 * Math.max(-2e4, Math.min(2e4, pixel))) / 10;

/**
 * @param {Pixels} pixels
 * @param {boolean} stepped
 */
function outline(pixels, stepped) {
  let d = "";
  pixels.forEach((pixel, k) => {
    if (!pixel) return;
    const [x, y] = [near(pixel[0]), near(pixel[1])];
    d += !pixels[k - 1] ? `M${x} ${y}` : stepped ? `H${x}V${y}` : `L${x} ${y}`;
  });
  return d;
}

/**
 * @param {Trace} trace
 * @param {Pixels} pixels
 * @param {number} floor the pixel down to which a histogram is filled
 * @param {{ x: number, y: number, width: number }} frame
 * @param {Theme} theme
 * @returns {SVGElement[]}
 */
export function drawTrace({ mode, line, marker, fill, fillcolor, textfont, text = [] }, pixels, floor, frame, { scale, background }) {
  const known = pixels.filter((pixel) => pixel !== null);
  const parts = [];
  if (mode === "text") {
    const look = { stroke: background, "stroke-width": 4, "stroke-linejoin": "round", "paint-order": "stroke", "font-weight": 700, "text-anchor": "middle" };
    const names = pixels.flatMap((pixel, k) => {
      if (!pixel) return [];
      const half = 3.4 * scale * text[k].length;
      const x = Math.max(frame.x + half, Math.min(pixel[0], frame.x + frame.width - half));
      return [{ k, half, x, y: pixel[1] + scale * (pixel[1] - 18 * scale < frame.y ? 15 : -6) }];
    });
    return spread(names, 13 * scale).map(({ k, x, y }) => svg("text", { x, y, fill: textfont?.color[k], "data-colour": textfont?.color[k], ...look }, text[k]));
  }
  if (fill && known.length) {
    const foot = fill === "tozeroy" ? `V${near(floor)}H${near(known[0][0])}` : "";
    parts.push(svg("path", { d: `${outline(known, line?.shape === "hv")}${foot}Z`, fill: fillcolor }));
  }
  if (mode.includes("lines") && line?.width) {
    const pen = { stroke: line.color, "data-colour": line.color, "stroke-width": line.width * scale, "stroke-dasharray": line.dash === "solid" ? null : line.dash };
    parts.push(svg("path", { class: "ml-line", d: outline(pixels, line.shape === "hv"), fill: "none", "stroke-linejoin": "round", ...pen }));
  }
  if (mode.includes("markers")) {
    const r = (scale * (marker?.size ?? 6)) / 2;
    const open = marker?.symbol === "diamond-open";
    const shape = open ? `m0 ${-1.3 * r}l${1.3 * r} ${1.3 * r}l${-1.3 * r} ${1.3 * r}l${-1.3 * r} ${-1.3 * r}z` : `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
    const d = known.map(([x, y]) => `M${near(x)} ${near(y)}${shape}`).join("");
    parts.push(svg("path", { class: "ml-dots", d, fill: open ? "none" : line?.color, stroke: open ? line?.color : null }));
  }
  return parts;
}

/**
 * What hovering says of one point, with a line break for each of the template's.
 * @param {Trace} trace
 * @param {number} row
 */
export function tipOf({ hovertemplate = "", name = "", x, y, text, customdata }, row) {
  /** @type {Record<string, string | number | null | undefined>} */
  const fields = { "fullData.name": name, x: x[row], y: y[row], text: text?.[row], customdata: customdata?.[row] };
  const template = hovertemplate.replace("<extra></extra>", "").replaceAll("<br>", "\n");
  return template.replace(/%\{([\w.]+)[^}]*\}/g, (_, field) => format(fields[field]));
}
