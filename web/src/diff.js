// A comparison of runs: how each figure moved, and what accounts for the one that is picked.

import { barChart, chartGrid } from "./bars.js";
import { clamp, groupBy } from "./data.js";
import { button, el, fill, hint } from "./dom.js";
import { chain, framesOf } from "./stacks.js";
import { humanise } from "./table_view.js";
import { bytes, count, duration, orUnknown, percent, signed } from "./units.js";

/** @typedef {import("./data.js").Report} Report */
/** @typedef {import("./data.js").Row} Row */

const TOP_ROWS = 12;
/** @type {Record<string, import("./units.js").Unit>} */
const UNITS = { bytes, count, ns: duration };

/**
 * A cause is counted in the unit of its metric, which its own table leaves unsaid.
 * @param {Report} report
 */
export function giveCausesUnits(report) {
	const units = new Map(report.rows("diff_metrics").map((row) => [row.metric, row.unit]));
	for (const row of report.rows("diff_causes")) row.unit = units.get(row.metric);
}

/**
 * To the left for less and to the right for more; all the way is 100%.
 * @param {number} fraction
 * @param {boolean} matters
 */
function changeBar(fraction, matters) {
	const half = 50 * clamp(Math.abs(fraction), 0, 1);
	const tone = matters ? (fraction > 0 ? "red" : "blue") : "grey";
	const style = `width: ${half}%; margin-left: ${fraction < 0 ? 50 - half : 50}%`;
	return el("td", { class: "bar signed" }, half > 0 && el("span", { class: tone, style }));
}

/**
 * @param {string[]} headings
 * @param {HTMLElement[]} rows
 */
function changeTable(headings, rows) {
	const head = el(
		"tr",
		{},
		headings.map((text) => el("th", {}, text)),
	);
	return el("table", { class: "bars changes" }, el("thead", {}, head), el("tbody", {}, rows));
}

/** @param {Row} row */
function amounts(row) {
	const unit = UNITS[row.unit];
	const texts = [row.old, row.new].map((value) => orUnknown(unit, value));
	return [...texts, orUnknown(signed(unit), row.change)].map((text) => el("td", {}, text));
}

/**
 * @param {Row} metric
 * @param {Node | string} name
 */
function metricRow(metric, name) {
	const isNew = metric.old === 0 && metric.new > 0;
	return el(
		"tr",
		{ class: metric.notable ? "notable" : null },
		el("th", { scope: "row" }, name, metric.notable && " *"),
		amounts(metric),
		el("td", {}, isNew ? "new" : orUnknown(signed(percent), metric.relative_change)),
		changeBar(isNew ? 1 : (metric.relative_change ?? 0), metric.notable),
	);
}

/** @param {Row} cause */
function causeRow(cause) {
	const stack = chain(cause.short_stack);
	return el(
		"tr",
		{ title: [cause.name, ...framesOf(cause)].join("\n") },
		el("th", { scope: "row" }, cause.name, stack && el("small", {}, stack)),
		amounts(cause),
		el("td", {}, orUnknown(percent, cause.share)),
	);
}

/**
 * @param {string} metric
 * @param {Row[]} causes
 */
function explanation(metric, causes) {
	const kinds = [...groupBy(causes, (cause) => cause.kind)];
	return [
		el("h3", {}, `What accounts for ${humanise(metric)}`),
		...kinds.map(([kind, rows]) =>
			changeTable([`By ${kind}`, "Old", "New", "Change", "Share"], rows.map(causeRow)),
		),
	];
}

/**
 * @param {Row[]} metrics
 * @param {Map<string, Row[]>} causes by metric
 */
function metricCards(metrics, causes) {
	const side = el("div", { class: "card causes scroller", "aria-live": "polite" });
	/** @param {string} metric */
	const explain = (metric) => fill(side, explanation(metric, causes.get(metric) ?? []));
	const rows = metrics.map((row) => {
		const name = humanise(row.metric);
		return metricRow(
			row,
			causes.has(row.metric) ? button(name, () => explain(row.metric)) : name,
		);
	});
	const explained = metrics.filter((row) => causes.has(row.metric));
	const first =
		explained.find((row) => row.notable && row.metric.startsWith("peak_r")) ??
		explained.find((row) => row.notable) ??
		explained[0];
	const table = changeTable(["Metric", "Old", "New", "Change", "", "−100% to +100%"], rows);
	const advice = first && hint("Pick a metric to see what accounts for its change.");

	if (first) explain(first.metric);
	return [el("div", { class: "card metrics scroller" }, table, advice), first ? side : null];
}

/**
 * @param {string} title
 * @param {Row[]} rows
 */
function meansChart(title, rows) {
	return barChart({
		title,
		rows: rows.slice(0, TOP_ROWS),
		labels: ["", (row) => row.name],
		measures: [
			["old_mean_ns", "Old mean", duration],
			["new_mean_ns", "New mean", duration],
		],
	});
}

/**
 * @param {Report} report
 * @param {string} run
 */
function comparison(report, run) {
	/** @param {string} table */
	const own = (table) => report.rows(table).filter((row) => row.run === run);
	const metrics = own("diff_metrics").filter((row) => row.old || row.new);
	const causes = groupBy(own("diff_causes"), (row) => row.metric);
	return el(
		"div",
		{ class: "comparison" },
		el("h3", {}, `${report.row("diff_runs").run} → ${run}`),
		chartGrid(metricCards(metrics, causes), "grid"),
		chartGrid(
			[
				meansChart("Functions", own("diff_functions")),
				meansChart("Latency", own("diff_latencies")),
			],
			"grid",
		),
	);
}

/** @param {Report} report */
export function diffSection(report) {
	const runs = new Set(report.rows("diff_metrics").map((row) => row.run));
	return runs.size
		? el(
				"div",
				{},
				[...runs].map((run) => comparison(report, run)),
			)
		: null;
}

/**
 * What the reader of a comparison must see first.
 * @param {Report} report
 */
export function diffWarnings(report) {
	const lossy = report.rows("diff_runs").filter((row) => row.lost_events);
	const failed = report.rows("diff_thresholds").filter((row) => row.crossed !== 0);
	return [
		...lossy.map((row) => `${row.run} lost ${count(row.lost_events)} events.`),
		...failed.map(({ run, condition, crossed }) =>
			crossed
				? `${run} crossed ${condition}.`
				: `${run} could not be tested for ${condition}.`,
		),
	].map((text) => el("p", { class: "warning" }, text));
}
