// How people read numbers: three digits and a unit. Unknown is a dash, never 0.

/** @typedef {(value: number) => string} Unit */

export const UNKNOWN = "–";

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });

/** @param {number} value */
function threeDigits(value) {
	return String(Math.abs(value) >= 99.95 ? Math.round(value) : Number(value.toPrecision(3)));
}

/**
 * @param {number} value
 * @param {number} step
 * @param {string[]} units each `step` times the one before
 */
function scaled(value, step, units) {
	let index = 0;
	for (; Math.abs(value) >= step - 0.5 && index + 1 < units.length; index++) value /= step;
	return threeDigits(value) + units[index];
}

/** @type {Unit} */
export const exact = (value) => grouped.format(value);

/** @type {Unit} */
export const bytes = (value) =>
	scaled(value, 1024, [" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"]);

/** @type {Unit} */
export const shortCount = (value) => scaled(value, 1000, ["", "k", "M", "G", "T", "P", "E"]);

/** @type {Unit} */
export const count = (value) => {
	if (Math.abs(value) >= 1e7) return shortCount(value);
	return Math.abs(value) >= 100 ? exact(Math.round(value)) : threeDigits(value);
};

/** @type {Unit} */
export const duration = (ns) => {
	const seconds = Math.abs(ns) / 1e9;
	if (seconds >= 2 * 86400) return `${threeDigits(ns / 86400e9)} d`;
	if (seconds >= 2 * 3600) return `${threeDigits(ns / 3600e9)} h`;
	if (seconds >= 600) return `${threeDigits(ns / 60e9)} min`;
	return scaled(ns, 1000, [" ns", " µs", " ms", " s"]);
};

/**
 * A moment of the trace.
 * @type {Unit}
 */
export const time = (ns) => `${(ns / 1e9).toFixed(3)} s`;

/** @type {Unit} */
export const percent = (fraction) => {
	if (fraction && Math.abs(fraction) < 0.0005) return "<0.1%";
	return `${(100 * fraction).toFixed(Math.abs(fraction) < 0.9995 && fraction ? 1 : 0)}%`;
};

/** @type {Unit} */
export const hex = (value) => `0x${BigInt(value).toString(16)}`;

/**
 * @param {Unit} unit
 * @returns {Unit}
 */
export const signed = (unit) => (value) => {
	const text = unit(value);
	if (text.startsWith("<")) return "≈0%";
	return (value > 0 ? "+" : "") + text;
};

/** @type {Unit} */
export const date = (ns) =>
	`${new Date(ns / 1e6).toISOString().slice(0, 19).replace("T", " ")} UTC`;

/**
 * @param {Unit} unit
 * @param {number | null | undefined} value
 */
export const orUnknown = (unit, value) => (value == null ? UNKNOWN : unit(value));

/**
 * @param {number} amount
 * @param {string} one
 */
export const counted = (amount, one, many = `${one}s`) =>
	`${exact(amount)} ${amount === 1 ? one : many}`;

/**
 * The last component of a path.
 * @param {string} name
 */
export const baseName = (name) => (name.startsWith("/") && name.split("/").at(-1)) || name;

/**
 * The shortest end of each path that tells it from the others.
 * @param {string[]} names
 * @returns {Map<string, string>}
 */
export function shortNames(names) {
	const short = new Map();
	let left = [...new Set(names)];
	for (let parts = 1; left.length; parts++) {
		/** @param {string} name */
		const endOf = (name) => (name[0] === "/" ? name.split("/").slice(-parts).join("/") : name);
		const uses = new Map();
		for (const name of left) uses.set(endOf(name), (uses.get(endOf(name)) ?? 0) + 1);
		for (const name of left)
			if (uses.get(endOf(name)) === 1 || endOf(name) === name)
				short.set(name, endOf(name) || name);
		left = left.filter((name) => !short.has(name));
	}
	return short;
}

/** @type {Record<string, Unit>} */
const UNIT_OF_TYPE = {
	bool: (value) => (value ? "yes" : "no"),
	estimate: (value) => (value ? "~" : ""),
	id: (value) => String(BigInt(value)),
	count,
	bytes,
	byte_change: signed(bytes),
	duration,
	date,
	time,
	offset: hex,
	fraction: percent,
	real: threeDigits,
};

/**
 * A cell of a column of that type, as text.
 * @param {string} type
 * @param {any} cell
 * @returns {string}
 */
export function spell(type, cell) {
	if (cell == null) return UNKNOWN;
	if (Array.isArray(cell)) return cell.join(" ← ");
	const isNumeric = typeof cell === "number" || type === "id";
	return isNumeric && UNIT_OF_TYPE[type] ? UNIT_OF_TYPE[type](cell) : String(cell);
}
