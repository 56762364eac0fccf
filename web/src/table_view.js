// One table that can be sorted and filtered. Only the rows on show become elements.

import { TEXT_TYPES } from "./data.js";
import { button, el, fill, searchBox, toolbar } from "./dom.js";
import { chain, framesOf } from "./stacks.js";
import { counted, exact, spell } from "./units.js";

/** @typedef {import("./data.js").Column} Column */
/** @typedef {import("./data.js").Row} Row */

const FIRST_ROWS = 25;
const MORE_ROWS = 500;
/** @type {Record<string, string>} */
const EXACT_UNITS = { bytes: " bytes", byte_change: " bytes", duration: " ns", time: " ns" };
/** @type {Record<string, string>} */
const TYPE_OF_UNIT = { bytes: "bytes", ns: "duration" };

/**
 * "block_read_bytes" is "block read": the cells carry the unit.
 * @param {string} key
 */
export function humanise(key) {
	return key
		.replace(/_(bytes|ns)$/, "")
		.replace(/^short_/, "")
		.replace(/^io_/, "I/O ")
		.replaceAll("_", " ");
}

/** These say which row it is. The first that a table has comes first. */
const IDENTIFYING = ["name", "peak", "check", "cause", "metric", "region", "kind", "comm"];
/** The shortened stack stands for them, and opens to show them. */
const STACK_PARTS = new Set(["frames", "files", "lines", "languages"]);

/**
 * Those that the text report has too, or all if it has none. A column with no value is left out.
 * @param {import("./data.js").Table} table
 */
function mainColumns({ columns, rows }) {
	const hasHeadings = columns.some(({ heading }) => heading);
	const hasShortStack = columns.some(({ key }) => key === "short_stack");
	const main = columns.filter(({ key, heading, type }) => {
		if (key === "scaled") return rows.some((row) => row.scaled);
		if (STACK_PARTS.has(key) && (hasShortStack || key !== "frames")) return false;
		const isMain =
			heading || !hasHeadings || IDENTIFYING.includes(key) || /^(list|path)$/.test(type);
		return isMain && rows.some((row) => row[key] != null && row[key] !== "");
	});
	const [lead] = IDENTIFYING.flatMap((key) => main.filter((column) => column.key === key));
	return lead && !hasShortStack ? [lead, ...main.filter((column) => column !== lead)] : main;
}

/**
 * In some tables each row has a unit of its own. Estimates are marked as in the text report.
 * @param {Column} column
 * @param {Row} row
 */
function typeOf({ key, type }, { unit, peak }) {
	if (key === "scaled") return "estimate";
	if (key === "realtime_ns") return "date";
	if (key === "value" && peak) return peak === "peak-vmas" ? type : "bytes";
	return (type === "count" && TYPE_OF_UNIT[unit]) || type;
}

/**
 * A list that opens to show all of it.
 * @param {string} summary
 * @param {string[]} items
 */
function foldedCell(summary, items) {
	const all = el("pre", {}, items.join("\n"));
	return el("td", { class: "text" }, el("details", {}, el("summary", {}, summary), all));
}

/**
 * @param {Column} column
 * @param {Row} row
 */
function cellElement(column, row) {
	const [type, cell] = [typeOf(column, row), row[column.key]];
	if (column.key === "short_stack" && row.frames?.length)
		return foldedCell(chain(cell), framesOf(row));
	if (Array.isArray(cell) && cell.length > 2)
		return foldedCell(`${spell(type, cell.slice(0, 2))} …`, cell);
	const title =
		typeof cell === "number" && type !== "id" && exact(cell) + (EXACT_UNITS[type] ?? "");
	return el("td", { class: TEXT_TYPES.has(type) ? "text" : type, title: title || null }, [
		spell(type, cell),
	]);
}

/**
 * Unknown values come last in either direction.
 * @param {Row[]} rows
 * @param {Column} column
 * @param {number} direction 1 or -1
 */
function sorted(rows, { key, type }, direction) {
	/** @type {(cell: any) => any} */
	const rank = TEXT_TYPES.has(type) ? (cell) => spell(type, cell).toLowerCase() : Number;
	const known = rows
		.filter((row) => row[key] != null)
		.map((row) => ({ row, value: rank(row[key]) }))
		.sort((a, b) => direction * (Number(a.value > b.value) - Number(a.value < b.value)));
	return [...known.map(({ row }) => row), ...rows.filter((row) => row[key] == null)];
}

export class TableView {
	/** @param {import("./data.js").Table} table */
	constructor(table) {
		this.table = table;
		this.rows = table.rows;
		this.columns = mainColumns(table);
		this.limit = FIRST_ROWS;
		this.sought = "";
		/** @type {Map<Row, string>} */
		this.texts = new Map();
		/** @type {{column?: Column, direction: number}} */
		this.order = { direction: 1 };
		this.head = el("tr");
		this.body = el("tbody");
		this.status = el("output", { class: "hint" });
		this.more = button("Show more", () => {
			this.limit += MORE_ROWS;
			this.drawRows();
		});
		this.element = el(
			"div",
			{},
			toolbar(
				searchBox("Filter rows", (text) => this.filter(text)),
				this.widener(),
				this.status,
			),
			el(
				"div",
				{ class: "scroller" },
				el("table", {}, el("thead", {}, this.head), this.body),
			),
			this.more,
		);
		this.drawHead();
		this.drawRows();
	}

	widener() {
		const main = this.columns;
		const box = el("input", { type: "checkbox" });
		box.addEventListener("change", () => {
			this.columns = box.checked ? this.table.columns : main;
			this.drawHead();
			this.drawRows();
		});
		return main.length < this.table.columns.length && el("label", {}, box, " All columns");
	}

	/** @param {string} sought */
	filter(sought) {
		this.sought = sought;
		this.limit = FIRST_ROWS;
		this.drawRows();
	}

	/**
	 * Whether the row has every word that is sought, in any column.
	 * @param {Row} row
	 */
	matches(row) {
		const text =
			this.texts.get(row) ??
			this.table.columns
				.map(({ key, type }) => spell(type, row[key]).toLowerCase())
				.join("\n");
		this.texts.set(row, text);
		return this.sought.split(/\s+/).every((word) => text.includes(word));
	}

	/** @param {Column} column */
	sortBy(column) {
		const first = TEXT_TYPES.has(column.type) ? 1 : -1;
		const direction = this.order.column === column ? -this.order.direction : first;
		this.order = { column, direction };
		this.rows = sorted(this.table.rows, column, direction);
		this.drawHead();
		this.drawRows();
		this.head.querySelectorAll("button")[this.columns.indexOf(column)].focus();
	}

	drawHead() {
		const { column: sorter, direction } = this.order;
		const order = direction > 0 ? "ascending" : "descending";
		const cells = this.columns.map((column) =>
			el(
				"th",
				{
					class: TEXT_TYPES.has(column.type) ? "text" : null,
					"aria-sort": column === sorter ? order : null,
				},
				button(humanise(column.key), () => this.sortBy(column), { title: column.key }),
			),
		);
		fill(this.head, cells);
	}

	drawRows() {
		const found = this.sought ? this.rows.filter((row) => this.matches(row)) : this.rows;
		const shown = found.slice(0, this.limit);
		/** @param {Row} row */
		const cellsOf = (row) => this.columns.map((column) => cellElement(column, row));
		const noun = this.sought ? "matching row" : "row";

		fill(
			this.body,
			shown.map((row) => el("tr", {}, cellsOf(row))),
		);
		fill(this.status, `${exact(shown.length)} of ${counted(found.length, noun)}`);
		this.more.hidden = shown.length === found.length;
	}
}
