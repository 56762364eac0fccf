// The tables that vmbpf put into the page; user/format/html/table.h describes their encoding.

/** @typedef {{key: string, heading: string | null, type: string}} Column */
/** @typedef {Record<string, any>} Row */
/**
 * @typedef {object} EncodedTable
 * @property {string} view
 * @property {string} name
 * @property {string | null} title
 * @property {[string, string | null, string][]} columns
 * @property {string[]} notes
 * @property {number} total
 * @property {any[][]} rows
 */

export const TEXT_TYPES = new Set(["text", "path", "list"]);

/**
 * Whether it introduces the rows of the text report, or says how those were cut.
 * @param {string} note
 * @param {EncodedTable} table
 */
function isOnlyForText(note, table) {
	return note.endsWith(":") || (!table.columns.length && note.includes("--top"));
}

export class Table {
	/** @param {EncodedTable} encoded */
	constructor(encoded) {
		this.view = encoded.view;
		this.name = encoded.name;
		this.title = encoded.title;
		this.notes = encoded.notes.filter((note) => !isOnlyForText(note, encoded));
		/** @type {Column[]} */
		this.columns = encoded.columns.map(([key, heading, type]) => ({ key, heading, type }));
		this.rows = decodeRows(this.columns, encoded.rows);
		/** Rows that the page had no room for, or that --top left out. */
		this.omitted = encoded.total - this.rows.length;
	}
}

/**
 * @param {Column[]} columns
 * @param {any[][]} rows
 * @returns {Row[]}
 */
function decodeRows(columns, rows) {
	/** @type {string[]} */
	const texts = [];
	/** @type {(cell: any) => any} */
	const decode = (cell) => {
		if (typeof cell === "string") texts.push(cell);
		if (typeof cell === "number") return texts[cell];
		return Array.isArray(cell) ? cell.map(decode) : cell;
	};
	return rows.map((cells) => {
		/** @type {Row} */
		const row = {};
		columns.forEach(({ key, type }, index) => {
			row[key] = TEXT_TYPES.has(type) ? decode(cells[index]) : cells[index];
		});
		return row;
	});
}

export class Report {
	/** @param {EncodedTable[]} encoded */
	constructor(encoded) {
		this.tables = encoded.map((table) => new Table(table));
	}

	/** Whether it is of a trace, and not of a snapshot, a comparison or a foreign file. */
	isTrace() {
		return this.rows("moments").length > 1 || this.rows("findings").length > 0;
	}

	/** @param {string} name */
	table(name) {
		return this.tables.find((table) => table.name === name);
	}

	/**
	 * None if there is no such table.
	 * @param {string} name
	 */
	rows(name) {
		return this.table(name)?.rows ?? [];
	}

	/**
	 * The first row, or an empty one.
	 * @param {string} name
	 * @returns {Row}
	 */
	row(name) {
		return this.rows(name)[0] ?? {};
	}
}

/**
 * @template Item, Key
 * @param {Iterable<Item>} items
 * @param {(item: Item) => Key} keyOf
 * @returns {Map<Key, Item[]>}
 */
export function groupBy(items, keyOf) {
	const groups = new Map();
	for (const item of items) {
		const key = keyOf(item);
		if (!groups.has(key)) groups.set(key, []);
		groups.get(key).push(item);
	}
	return groups;
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number | null | undefined} valueOf
 */
export function sum(items, valueOf) {
	return items.reduce((total, item) => total + (valueOf(item) ?? 0), 0);
}

/**
 * At least 0.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => number | null | undefined} valueOf
 */
export function greatest(items, valueOf) {
	return items.reduce((most, item) => Math.max(most, valueOf(item) ?? 0), 0);
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
	return Math.max(low, Math.min(high, value));
}

/**
 * The index of the last of some ascending numbers that is at most `value`, or 0.
 * @param {ArrayLike<number>} ascending
 * @param {number} value
 */
export function floorIndex(ascending, value) {
	let low = 0;
	for (let high = ascending.length - 1; low < high;) {
		const middle = (low + high + 1) >> 1;
		if (ascending[middle] <= value) low = middle;
		else high = middle - 1;
	}
	return low;
}
