// Keeps names apart that would print over each other.

/**
 * Moves each name down until it clears those above it.
 * @template {{ x: number, y: number, half: number }} Name centred at x, and twice `half` wide
 * @param {Name[]} names
 * @param {number} height of a line
 */
export function spread(names, height) {
  const sorted = names.toSorted((a, b) => a.y - b.y);
  sorted.forEach((name, k) => {
    for (const above of sorted.slice(0, k)) if (Math.abs(above.x - name.x) < above.half + name.half) name.y = Math.max(name.y, above.y + height);
  });
  return sorted;
}
