// Cuts maps of the heap into squares of one size, and finds the parts of each that a line is behind.

/**
 * @import { PageMap } from "./types.js"
 *
 * @typedef {object} Square
 * @property {number[]} stretch the first that lies in it
 * @property {number[]} bytes live, pinned and releasable
 * @property {number[]} litBytes the part of each that the line is behind
 */

/**
 * For each part of a stretch, whether the line pins it or left it free.
 * @param {number[]} stretch
 * @param {number} line
 */
function litParts([, live, pinned, , freedLine, ...pinners], line) {
    const isPinner = pinners.some((value, i) => i % 2 === 0 && value === line);
    return [isPinner && pinned > live, isPinner || freedLine === line, freedLine === line];
}

/**
 * @param {PageMap} map
 * @param {number} squareBytes no less than the map's stretches
 * @param {number} line
 * @returns {Square[]}
 */
export function squaresOf({ stretches, stretchBytes }, squareBytes, line) {
    /** @type {Square[]} */
    const squares = [];
    stretches.forEach((stretch, i) => {
        const index = Math.floor((i * stretchBytes) / squareBytes);
        const square = (squares[index] ??= { stretch, bytes: [0, 0, 0], litBytes: [0, 0, 0] });
        litParts(stretch, line).forEach((isLit, part) => {
            square.bytes[part] += stretch[1 + part];
            if (isLit) square.litBytes[part] += stretch[1 + part];
        });
    });
    return squares;
}
