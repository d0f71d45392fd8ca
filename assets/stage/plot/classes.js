// How each class looks. A point's label is 1 or −1 for the first two classes, and 2, 3, … after.

const COLOURS = ["#3b8fe0", "#f2a23a", "#4fb86a", "#c873d8", "#e3605c"];
/** Corners about the origin, for a circle of radius 1. The first class is that circle. */
const CORNERS = [
  [],
  [[0, -1.25], [1.25, 0], [0, 1.25], [-1.25, 0]],
  [[0, -1.35], [1.25, 0.85], [-1.25, 0.85]],
  [[-0.9, -0.9], [0.9, -0.9], [0.9, 0.9], [-0.9, 0.9]],
  [[0, 1.35], [1.25, -0.85], [-1.25, -0.85]],
];

/** @param {number} label */
export const placeOfLabel = (label) => (label === 1 ? 0 : Math.abs(label));

/** @param {number} place */
export const labelAt = (place) => [1, -1][place] ?? place;

/** @param {number} label */
export const colourOf = (label) => COLOURS[placeOfLabel(label)];

/** @param {number} label */
export const cornersOf = (label) => CORNERS[placeOfLabel(label)];

/**
 * @param {number} label
 * @param {number} count of the classes
 */
export const nextLabel = (label, count) => labelAt((placeOfLabel(label) + 1) % count);
