// The server counts bytes of UTF-8, and the editor units of UTF-16.

import { leading } from "../../page/web/numbers.js";

/**
 * @param {string} text
 * @param {number} position
 */
export function byteAt(text, position) {
  return new TextEncoder().encode(text.slice(0, position)).length;
}

/**
 * A function from bytes of this text to positions in it.
 * @param {string} text
 * @returns {(range: Bytes) => {from: number, to: number}}
 */
export function positionsIn(text) {
  let surplus = 0;
  /** After each letter outside ASCII: its last byte, and by how much bytes are then ahead of positions. */
  const marks = [...text.matchAll(/\P{ASCII}/gu)].map(({ 0: letter, index }) => {
    surplus += byteAt(letter, letter.length) - letter.length;
    return { byte: index + letter.length + surplus, surplus };
  });
  const position = (/** @type {number} */ byte) =>
    Math.min(byte - (marks[leading(marks, (mark) => mark.byte <= byte) - 1]?.surplus ?? 0), text.length);
  return ({ start, end }) => ({ from: position(start), to: position(end) });
}
