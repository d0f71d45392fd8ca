// Breaks a name into lines, since SVG does not.

/**
 * A setting such as "α = 0.3" stays on one line.
 * @param {string} name
 * @param {number} most letters in a line, unless one word has more
 */
export function wrap(name, most) {
  const [first, ...words] = name.match(/\S+(?: = \S+)?/g) ?? [""];
  const lines = [first];
  for (const word of words) {
    if (`${lines.at(-1)} ${word}`.length > most) lines.push(word);
    else lines[lines.length - 1] += ` ${word}`;
  }
  return lines;
}
