// Shows the board's edits before the server has drawn them. mdcore/server/board.py makes them.

/**
 * @typedef {[number, number, number]} Point
 * @typedef {{ old?: Point, new?: Point, index?: number }} PointEdit
 * @typedef {{ kind: string, edit?: PointEdit }} Edit
 */

/**
 * @param {Point[]} points
 * @param {PointEdit} edit
 * @returns {number} the index of the point that it changes, or −1 if that is not there
 */
export function placeOf(points, { old, index = 0 }) {
  if (!old) return points.length;
  const same = (/** @type {Point | undefined} */ point) => point?.every((value, axis) => value === old[axis]);
  return same(points[index]) ? index : points.findIndex(same);
}

/**
 * @param {Point[]} points
 * @param {Edit[]} edits
 */
export function edited(points, edits) {
  const result = [...points];
  for (const { kind, edit } of edits) {
    if (kind === "clear") result.length = 0;
    const at = edit ? placeOf(result, edit) : -1;
    if (at >= 0) result.splice(at, 1, ...(edit?.new ? [edit.new] : []));
  }
  return result;
}
