// A bar chart as a table, so that every bar has its label and its value as text.

import { greatest } from "./data.js";
import { el, hint } from "./dom.js";
import { SERIES_TONES } from "./theme.js";
import { orUnknown } from "./units.js";

/** @typedef {import("./data.js").Row} Row */
/** @typedef {[key: string, heading: string, unit: import("./units.js").Unit]} Measure */
/**
 * @typedef {object} BarChart
 * @property {string} title
 * @property {Row[]} rows
 * @property {[heading: string, labelOf: (row: Row) => string]} labels
 * @property {Measure[]} measures a column of bars for each; those of one unit share a scale
 * @property {string} [note]
 */

/**
 * Null if there is nothing to draw.
 * @param {BarChart} chart
 */
export function barChart({ title, rows, labels: [heading, labelOf], measures, note }) {
	const known = measures.filter(([key]) => rows.some((row) => row[key] != null));
	if (!known.length) return null;

	/** @param {Measure} measure */
	const longestOf = ([key]) => greatest(rows, (row) => Math.abs(row[key]));
	const scales = known.map(([, , unit]) =>
		greatest(
			known.filter((other) => other[2] === unit),
			longestOf,
		),
	);
	/** @param {Row} row */
	const cellsOf = (row) =>
		known.flatMap(([key, , unit], index) => [
			el("td", {}, orUnknown(unit, row[key])),
			el(
				"td",
				{ class: "bar", style: `width: ${100 / known.length}%` },
				bar(Math.abs(row[key]) / scales[index], SERIES_TONES[index]),
			),
		]);
	const head = el(
		"tr",
		{},
		el("th", {}, heading),
		known.map(([, text]) => el("th", { colspan: 2 }, text)),
	);
	const body = rows.map((row) =>
		el("tr", {}, el("th", { scope: "row", title: labelOf(row) }, labelOf(row)), cellsOf(row)),
	);
	return el(
		"figure",
		{ class: "card", "data-chart": title },
		el("figcaption", {}, el("h3", {}, title)),
		el("table", { class: "bars" }, el("thead", {}, head), el("tbody", {}, body)),
		note && hint(note),
	);
}

/**
 * @param {number} part
 * @param {string} tone
 */
function bar(part, tone) {
	return part > 0 && el("span", { class: tone, style: `width: ${100 * part}%` });
}

/**
 * Null if there are no charts.
 * @param {(HTMLElement | null)[]} charts
 * @param {"masonry" | "grid"} layout
 */
export function chartGrid(charts, layout = "masonry") {
	return charts.some(Boolean) ? el("div", { class: layout }, charts) : null;
}
