// The flame graphs that a report can give, and their stacks merged into trees.

import { sum } from "./data.js";
import { changeIn, heldIn, withFrames } from "./moments.js";
import { framesOf, PLACE } from "./stacks.js";
import { bytes, count, duration, time } from "./units.js";

/** @typedef {import("./data.js").Report} Report */
/** @typedef {import("./data.js").Row} Row */
/** @typedef {import("./focus.js").Focus} Focus */
/** @typedef {{name: string, value: number, parent?: Frame, children: Map<string, Frame>}} Frame */
/**
 * @typedef {object} Weight
 * @property {string} label
 * @property {string} table whose rows have `frames`, innermost first, or else a `parent`
 * @property {string} key
 * @property {import("./units.js").Unit} unit
 * @property {string} meaning
 * @property {(report: Report, focus: Focus) => [rows: Row[], when: string]} [inFocus]
 */

/** @type {Weight["inFocus"]} */
const held = (report, focus) => [
	heldIn(report, focus),
	focus.isChange() ? `What was gained ${focus.span()}.` : `At ${time(focus.moment().time_ns)}.`,
];

/** @type {Weight["inFocus"]} */
const faulted = (report, focus) =>
	focus.isWhole()
		? [report.rows("fault_stacks"), "In the whole trace."]
		: [withFrames(report, changeIn(report, "moment_faults", focus)), `Only ${focus.span()}.`];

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
		meaning: "Resident memory, by the code that mapped it.",
		inFocus: held,
	},
	{
		label: "Live heap blocks",
		table: "heap_stacks",
		key: "live_bytes",
		unit: bytes,
		meaning: "Blocks that had not been freed at the end, by the code that allocated them.",
	},
	{
		label: "Mapped bytes",
		table: "stacks",
		key: "mapped_bytes",
		unit: bytes,
		meaning: "Address space, by the code that mapped it.",
		inFocus: held,
	},
	{
		label: "Faults",
		table: "fault_stacks",
		key: "faults",
		unit: (value) => `${count(value)} faults`,
		meaning: "Page faults, by the code that touched the page.",
		inFocus: faulted,
	},
	{
		label: "Released bytes",
		table: "release_stacks",
		key: "released_bytes",
		unit: bytes,
		meaning:
			"Resident memory that was given back in the whole trace, by the code that gave it.",
	},
];

/** @param {import("./data.js").Report} report */
export function weightsOf(report) {
	return WEIGHTS.filter(({ table, key }) => report.rows(table).some((row) => row[key] > 0));
}

/** @param {Row} row */
function stackOf(row) {
	if (row.frames?.length) return framesOf(row).reverse();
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
	const add = rows[0]?.parent !== undefined ? addTree : addStacks;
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
 * The outermost frames that match, the widest first.
 * @param {Frame} root
 * @param {(frame: Frame) => boolean} matches
 */
export function findFrames(root, matches) {
	const pending = [root];
	const found = [];
	for (let frame; (frame = pending.pop());) {
		if (matches(frame)) found.push(frame);
		else for (const callee of frame.children.values()) pending.push(callee);
	}
	return found.sort((a, b) => b.value - a.value);
}

/**
 * The file that a frame lies in: "f (libc.so.6)" or "libc.so.6+0x10". Otherwise "".
 * @param {string} name
 */
export function moduleOf(name) {
	const place = PLACE.exec(name);
	if (place) return place[1].replace(/:\d+$/, "");
	return name.slice(0, Math.max(0, name.lastIndexOf("+0x")));
}
