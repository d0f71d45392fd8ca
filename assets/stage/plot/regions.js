// The parts of the view in which each of many classes has the largest score.

/**
 * @typedef {{ at: number[], rival: number }} Corner `rival` lies across the edge that begins here, or is −1
 * @typedef {{ box: { x: number, y: number, width: number, height: number }, toData: (pixel: number[]) => number[] }} View
 */

/**
 * A class's region, in pixels: the view, less where each rival scores higher.
 * @param {View} view
 * @param {number[]} weights (a₁, a₂, c) for each class in turn
 * @param {number} own
 * @returns {Corner[]}
 */
export function region(view, weights, own) {
  const { x, y, width, height } = view.box;
  let corners = [[x, y], [x + width, y], [x + width, y + height], [x, y + height]].map((at) => ({ at, rival: -1 }));
  for (let rival = 0; 3 * rival < weights.length; rival++) {
    if (rival === own) continue;
    const leads = corners.map(({ at }) => [...view.toData(at), 1].reduce((sum, value, j) => sum + value * (weights[3 * own + j] - weights[3 * rival + j]), 0));
    corners = corners.flatMap((corner, i, all) => {
      const next = (i + 1) % all.length;
      const inside = leads[i] > 0;
      if (inside === leads[next] > 0) return inside ? [corner] : [];
      const share = leads[i] / (leads[i] - leads[next]);
      const at = corner.at.map((pixel, axis) => pixel + share * (all[next].at[axis] - pixel));
      return inside ? [corner, { at, rival }] : [{ at, rival: corner.rival }];
    });
  }
  return corners;
}

/**
 * Each boundary between two classes once, as its two ends in pixels.
 * @param {View} view
 * @param {number[]} weights
 */
export function edges(view, weights) {
  const regions = Array.from({ length: weights.length / 3 }, (_, own) => region(view, weights, own));
  return regions.flatMap((corners, own) => corners.flatMap(({ at, rival }, i) => (rival > own ? [[at, corners[(i + 1) % corners.length].at]] : [])));
}
