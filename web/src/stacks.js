// Stacks as people read them.

import { baseName } from "./units.js";

/** @typedef {import("./data.js").Row} Row */

/** The brackets at the end of "f (libc.so.6)", which may hold a pair of their own. */
export const PLACE = / \(((?:[^()]|\([^()]*\))*)\)$/;

/**
 * "f (libc.so.6)" is "f".
 * @param {string} frame
 */
function functionOf(frame) {
	return frame.replace(PLACE, "");
}

/**
 * Each frame with its file and line where those are known, innermost first.
 * @param {Row} row
 * @returns {string[]}
 */
export function framesOf({ frames, files, lines }) {
	return (frames ?? []).map((/** @type {string} */ frame, /** @type {number} */ at) =>
		files?.[at] && lines?.[at]
			? `${functionOf(frame)} (${baseName(files[at])}:${lines[at]})`
			: frame,
	);
}

/**
 * A remark such as "[via malloc]" is about the stack, and not its next caller.
 * @param {string[]} items of a short_stack cell
 */
export function chain(items) {
	return items
		.map((item, at) => (at === 0 ? "" : /^\[(via|differs) /.test(item) ? " " : " ← ") + item)
		.join("");
}
