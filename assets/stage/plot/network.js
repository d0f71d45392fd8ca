// Where a two-layer network's score changes sign. Its numbers are (w₁, w₂, bias, a) for each neuron.

/**
 * @typedef {import("./regions.js").View} View
 * @typedef {{ columns: number, rows: number, scores: Float64Array, pixel: (column: number, row: number) => number[] }} Grid
 */

const CELL = 4; // pixels

/**
 * Its outermost scores, beyond the view, are 0, which closes every outline.
 * Along a row each neuron is a straight line from its kink on, so it costs two entries and not all.
 * @param {View} view
 * @param {number[]} neurons
 * @returns {Grid}
 */
function gridOf(view, neurons) {
  const { x, y, width, height } = view.box;
  const [columns, rows] = [width, height].map((length) => Math.ceil(length / CELL) + 3);
  const pixel = (/** @type {number} */ column, /** @type {number} */ row) => [x + CELL * (column - 1), y + CELL * (row - 1)];
  const [[left, top], [right, below]] = [view.toData(pixel(0, 0)), view.toData(pixel(1, 1))];
  const [scores, levels, slopes] = [rows * columns, columns + 1, columns + 1].map((size) => new Float64Array(size));
  for (let row = 1; row < rows - 1; row++) {
    levels.fill(0);
    slopes.fill(0);
    for (let j = 0; j < neurons.length; j += 4) {
      const level = neurons[j] * left + neurons[j + 1] * (top + row * (below - top)) + neurons[j + 2];
      const slope = neurons[j] * (right - left);
      const kink = slope ? Math.min(columns, Math.max(0, Math.ceil(-level / slope))) : level > 0 ? 0 : columns;
      const [from, to] = slope < 0 ? [0, kink] : [kink, columns];
      levels[from] += neurons[j + 3] * level;
      levels[to] -= neurons[j + 3] * level;
      slopes[from] += neurons[j + 3] * slope;
      slopes[to] -= neurons[j + 3] * slope;
    }
    for (let column = 0, level = 0, slope = 0; column < columns; column++) {
      level += levels[column];
      slope += slopes[column];
      const score = level + slope * column;
      scores[row * columns + column] = column && column < columns - 1 && Math.abs(score) > 1e-6 ? score : 0;
    }
  }
  return { columns, rows, scores, pixel };
}

/**
 * The outlines of where the score has that sign, by marching squares.
 * @param {View} view
 * @param {number[]} neurons
 * @returns {number[][][]} closed lines of pixels
 */
export function outlines(view, neurons, sign = 1) {
  const { columns, rows, scores, pixel } = gridOf(view, neurons);
  /** @type {Map<number, { place: number[], next: number }>} by the edge where a segment begins */
  const segments = new Map();
  for (let first = 0; first < (rows - 1) * columns - 1; first++) {
    const here = sign * scores[first] > 0;
    if (here === sign * scores[first + 1] > 0 && here === sign * scores[first + columns] > 0 && here === sign * scores[first + columns + 1] > 0) continue;
    const square = [first, first + 1, first + columns + 1, first + columns];
    const crossed = [0, 1, 2, 3].map((k) => [square[k], square[(k + 1) % 4]]).filter(([from, to]) => sign * scores[from] > 0 !== sign * scores[to] > 0);
    const names = crossed.map(([from, to]) => 2 * Math.min(from, to) + Number(Math.abs(to - from) > 1));
    crossed.forEach(([from, to], k) => {
      if (!(sign * scores[from] > 0)) return;
      const share = scores[from] / (scores[from] - scores[to]);
      const place = pixel((1 - share) * (from % columns) + share * (to % columns), (1 - share) * Math.floor(from / columns) + share * Math.floor(to / columns));
      segments.set(names[k], { place, next: names[(k + 1) % names.length] });
    });
  }
  const lines = [];
  for (let edge of segments.keys()) {
    const line = [];
    for (let segment; (segment = segments.get(edge)); edge = segment.next) {
      segments.delete(edge);
      line.push(segment.place);
    }
    lines.push([...line, line[0]]);
  }
  return lines;
}

/**
 * A boundary is straight between kinks, and the browser paints a few long strokes faster.
 * @param {number[][]} line
 */
export function straightened(line) {
  let [x, y] = line[0];
  return line.filter(([across, down], k) => {
    const [nextAcross, nextDown] = line[k + 1] ?? [NaN, NaN];
    const aside = Math.abs((across - x) * (nextDown - y) - (down - y) * (nextAcross - x));
    if (k && aside <= 0.02 * Math.hypot(nextAcross - x, nextDown - y)) return false;
    [x, y] = [across, down];
    return true;
  });
}

/**
 * The line (a₁, a₂, c) of each neuron whose weight is between those shares of the largest.
 * @param {number[]} neurons
 * @param {number[]} shares
 */
export function kinks(neurons, [least, most]) {
  const all = Array.from({ length: neurons.length / 4 }, (_, j) => neurons.slice(4 * j, 4 * j + 4));
  const weights = all.map(([w1, w2, bias, a]) => Math.abs(a) * Math.hypot(w1, w2, bias));
  const largest = Math.max(...weights);
  return all.filter((_, j) => weights[j] > least * largest && weights[j] <= most * largest).map((neuron) => neuron.slice(0, 3));
}
