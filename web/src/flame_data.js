// The flame graphs that a report can give, and their stacks merged into trees.

import { sum } from "./data.js";
import { bytes, count, duration } from "./units.js";

/** @typedef {import("./data.js").Row} Row */
/** @typedef {{name: string, value: number, parent?: Frame, children: Map<string, Frame>}} Frame */
/**
 * @typedef {object} Weight
 * @property {string} label
 * @property {string} table whose rows have `frames`, innermost first, or else a `parent`
 * @property {string} key
 * @property {import("./units.js").Unit} unit
 * @property {string} meaning
 */

/** @type {Weight[]} */
const WEIGHTS = [
	{
		label: "Call time",
		table: "call_tree",
		key: "cum_ns",
		unit: duration,
		meaning: "Time in each function and in what it called.",
	},
	{
		label: "Resident bytes",
		table: "stacks",
		key: "resident_bytes",
		unit: bytes,
		meaning: "Memory that is still resident, by the code that mapped it.",
	},
	{
		label: "Mapped bytes",
		table: "stacks",
		key: "mapped_bytes",
		unit: bytes,
		meaning: "Address space that is still mapped, by the code that mapped it.",
	},
	{
		label: "Faults",
		table: "fault_stacks",
		key: "faults",
		unit: (value) => `${count(value)} faults`,
		meaning: "Page faults, by the code that touched the page.",
	},
	{
		label: "Released bytes",
		table: "release_stacks",
		key: "released_bytes",
		unit: bytes,
		meaning: "Resident memory that was given back, by the code that gave it.",
	},
];

/** @param {import("./data.js").Report} report */
export function weightsOf(report) {
	return WEIGHTS.filter(({ table, key }) => report.rows(table).some((row) => row[key] > 0));
}

/** @param {Row} row */
function stackOf(row) {
	if (row.frames?.length) return [...row.frames].reverse();
	const cause = row.made_by ?? row.released_by ?? row.kind;
	return [cause ? `[no stack: ${cause}]` : "[no stack]"];
}

/**
 * Adds a weight to a frame's callee, which is made if need be.
 * @param {Frame} parent
 * @param {string} name
 * @param {number} value
 */
function addCallee(parent, name, value) {
	const frame = parent.children.get(name) ?? { name, value: 0, parent, children: new Map() };
	parent.children.set(name, frame);
	frame.value += value;
	return frame;
}

/**
 * @param {Frame} root
 * @param {Row[]} rows of stacks
 * @param {string} key
 */
function addStacks(root, rows, key) {
	for (const row of rows)
		stackOf(row).reduce((parent, name) => addCallee(parent, name, row[key]), root);
}

/**
 * @param {Frame} root
 * @param {Row[]} rows of a tree, each after its parent
 * @param {string} key a weight that includes the children's
 */
function addTree(root, rows, key) {
	const frames = new Map([[null, root]]);
	for (const row of rows) {
		const parent = frames.get(row.parent);
		const name = row.module ? `${row.name} (${row.module})` : row.name;
		if (parent) frames.set(row.id, addCallee(parent, name, row[key]));
	}
}

/**
 * @param {Row[]} rows
 * @param {string} key
 */
export function mergeStacks(rows, key) {
	/** @type {Frame} */
	const root = { name: "all", value: 0, children: new Map() };
	const add = "parent" in rows[0] ? addTree : addStacks;
	add(
		root,
		rows.filter((row) => row[key] > 0),
		key,
	);
	root.value = sum(calleesOf(root), (frame) => frame.value);
	return root;
}

/**
 * The widest first.
 * @param {Frame} frame
 */
export function calleesOf(frame) {
	return [...frame.children.values()].sort((a, b) => b.value - a.value);
}

/**
 * The weight of the stacks that pass through a matching frame, each counted once.
 * @param {Frame} root
 * @param {(frame: Frame) => boolean} matches
 */
export function weightMatching(root, matches) {
	const pending = [root];
	let weight = 0;
	for (let frame; (frame = pending.pop());) {
		if (matches(frame)) weight += frame.value;
		else for (const callee of frame.children.values()) pending.push(callee);
	}
	return weight;
}

/**
 * The file that a frame lies in: "f (libc.so.6)" or "libc.so.6+0x10". Otherwise "".
 * @param {string} name
 */
export function moduleOf(name) {
	if (name.endsWith(")") && name.includes(" ("))
		return name.slice(name.lastIndexOf(" (") + 2, -1);
	return name.slice(0, Math.max(0, name.lastIndexOf("+0x")));
}
