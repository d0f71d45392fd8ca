// Draws the shapes of mdcore/figures as SVG paths. Each kind gives its path's outline.

import { set, svg } from "./dom.js";

const pair = ([x, y]) => `${limit(x)} ${limit(y)}`;
const limit = (pixels) => Math.max(-1e7, Math.min(1e7, pixels)).toFixed(1);
const through = (pixels) => pixels.map((pixel, i) => (i ? "L" : "M") + pair(pixel)).join("");
const circle = ([x, y], r) => `M${pair([x - r, y])}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

// A moving shape's numbers, between two recorded rows.
function between({ rows }, { row, share }) {
  return share ? rows[row].map((value, j) => value + share * (rows[row + 1][j] - value)) : rows[row];
}

// Two far-apart pixels on the line a·x + c = 0, or none if a is zero.
function ends(view, [a1, a2, c]) {
  const normal = [a1 / view.scale[0], -a2 / view.scale[1]];
  const length = Math.hypot(...normal);
  if (!length) return [];
  const [nx, ny] = normal.map((part) => part / length);
  const reach = view.width + view.height;
  const away = Math.max(-reach, Math.min(reach, (a1 * view.centre[0] + a2 * view.centre[1] + c) / length));
  const [x, y] = [view.middle[0] - away * nx, view.middle[1] - away * ny];
  return [-reach, reach].map((along) => [x + along * ny, y - along * nx]);
}

function box(view, x, reach, from, to) {
  const [left, bottom] = view.toScreen([x - reach, from]);
  const [right, top] = view.toScreen([x + reach, to]);
  return `M${pair([left, bottom])}H${limit(right)}V${limit(top)}H${limit(left)}Z`;
}

const OUTLINES = {
  line: (shape, view, cursor) => through(ends(view, shape.rows ? between(shape, cursor) : shape.line)),
  band({ line: [a1, a2, c], margin }, view) {
    const corners = [...ends(view, [a1, a2, c - margin]), ...ends(view, [a1, a2, c + margin]).reverse()];
    return corners.length ? `${through(corners)}Z` : "";
  },
  polygon: ({ points }, view) => (points.length ? `${through(points.map((point) => view.toScreen(point)))}Z` : ""),
  path: ({ points }, view) => through(points.map((point) => view.toScreen(point))),
  bars: (shape, view, cursor) => between(shape, cursor).map((value, j) => box(view, j + 1, 0.38, shape.base, shape.base + value)).join(""),
  marks: ({ heights }, view) => heights.map((y, j) => through([-0.5, 0.5].map((side) => view.toScreen([j + 1 + side, y])))).join(""),
  column: ({ at }, view) => box(view, at, 0.5, view.extent[2], view.extent[3]),
  rings: ({ points, radius }, view) => points.map((point) => circle(view.toScreen(point), radius * view.type)).join(""),
  trail(shape, view, cursor) {
    const pixels = [...shape.rows.slice(0, cursor.row + 1), between(shape, cursor)].map((point) => view.toScreen(point));
    return through(pixels) + circle(pixels.at(-1), 1) + circle(pixels.at(-1), 3);
  },
};

// Where a run's mark goes: beside a trail's head, or on a line, with targets on the other side.
function markPlace(shape, view, cursor) {
  const now = shape.rows ? between(shape, cursor) : shape.line;
  if (shape.kind === "trail") return view.toScreen(now).map((pixel) => pixel + 11 * view.type);
  const [from, to] = ends(view, now).sort((a, b) => (shape.rows ? a[0] - b[0] : b[0] - a[0]));
  if (!from) return [-99, -99];
  const reach = Math.min(view.box.width, view.box.height) * (0.46 - 0.045 * shape.run);
  const share = 0.5 + reach / Math.hypot(to[0] - from[0], to[1] - from[1]);
  return from.map((pixel, axis) => pixel + share * (to[axis] - pixel));
}

const STATIC_FIRST = { band: 0, polygon: 0 };

export class Shape {
  constructor(spec, theme) {
    this.spec = spec;
    this.layer = spec.rows ? 2 : (STATIC_FIRST[spec.kind] ?? 1);
    const fill = spec.kind === "band" ? 0.05 : spec.fill;
    this.element = svg("path", {
      "data-kind": spec.kind,
      "data-run": spec.run,
      "data-moving": spec.rows ? "" : null,
      fill: fill ? spec.color : "none",
      "fill-opacity": fill,
      stroke: spec.color || theme.text,
      "stroke-width": spec.kind === "band" ? 0.5 : theme.scale * (spec.width ?? 1.5),
      "stroke-opacity": spec.kind === "band" ? 0.5 : null,
      "stroke-dasharray": spec.kind === "rings" || spec.kind === "band" ? null : spec.dash.join(" ") || null,
      "stroke-linejoin": "round",
    });
    if (spec.tip) this.element.append(svg("title", {}, spec.tip));
    const halo = { stroke: theme.background, "stroke-width": 4, "paint-order": "stroke", "stroke-linejoin": "round" };
    const lettering = { fill: theme.text, "font-size": 11 * theme.scale, "font-weight": spec.rows ? 700 : 400, "text-anchor": "middle", dy: "0.35em" };
    if (spec.mark) this.mark = svg("text", { ...halo, ...lettering }, spec.mark);
  }

  draw(view, cursors) {
    const d = OUTLINES[this.spec.kind](this.spec, view, cursors[this.spec.run]);
    if (d === this.d) return;
    set(this.element, { d: (this.d = d) });
    if (this.mark) set(this.mark, { transform: `translate(${pair(markPlace(this.spec, view, cursors[this.spec.run]))})` });
  }

  dim(focused) {
    const opacity = focused === null || this.spec.run === null || this.spec.run === focused ? null : 0.12;
    for (const element of [this.element, this.mark]) if (element) set(element, { opacity });
  }
}

// The two classes differ in shape and fill, and leave the colours to the runs.
export function markerLook(label, [x, y], { text, background }, size = 5.5) {
  const reach = size * 1.15;
  const d = label > 0 ? circle([x, y], size) : `M${pair([x, y - reach])}l${reach} ${reach}l${-reach} ${reach}l${-reach} ${-reach}Z`;
  const [fill, stroke] = label > 0 ? [text, background] : [background, text];
  return { d, fill, stroke, "stroke-width": label > 0 ? 1 : 1.8, "data-class": label };
}

export function marker(...look) {
  return svg("path", markerLook(...look));
}
