// The rows of the moments view for whatever is in focus.

import { groupBy, sum } from "./data.js";

/** @typedef {import("./data.js").Report} Report */
/** @typedef {import("./data.js").Row} Row */
/** @typedef {import("./focus.js").Focus} Focus */

/**
 * @param {Report} report
 * @param {string} table
 * @param {Row} moment
 */
function rowsAt(report, table, moment) {
	return report.rows(table).filter((row) => row.time_ns === moment.time_ns);
}

/**
 * The rows at the end of the window, less their twins at its start.
 * @param {Report} report
 * @param {string} table
 * @param {Focus} focus
 * @returns {Row[]}
 */
export function changeIn(report, table, focus) {
	const amounts = (report.table(table)?.columns ?? []).filter(({ type }) =>
		["bytes", "count", "duration"].includes(type),
	);
	/** @param {Row} row */
	const identity = (row) => [row.stack, row.made_by, row.kind, row.name].join("\0");
	const before = groupBy(rowsAt(report, table, focus.first()), identity);

	return rowsAt(report, table, focus.last()).map((row) => {
		const twins = before.get(identity(row)) ?? [];
		const changes = amounts.map(({ key }) => [key, row[key] - sum(twins, (twin) => twin[key])]);
		return { ...row, ...Object.fromEntries(changes) };
	});
}

/**
 * @param {Report} report
 * @param {Row[]} rows
 */
export function withFrames(report, rows) {
	const stacks = new Map(report.rows("moment_stacks").map((row) => [row.stack, row]));
	return rows.map((row) => ({ ...stacks.get(row.stack), ...row }));
}

/**
 * What each stack held, or gained.
 * @param {Report} report
 * @param {Focus} focus
 * @returns {Row[]}
 */
export function heldIn(report, focus) {
	if (focus.isChange()) return withFrames(report, changeIn(report, "moment_held", focus));
	if (focus.isWhole()) return report.rows(focus.aspect === "peak" ? "peak_stacks" : "stacks");

	const rows = rowsAt(report, "moment_held", focus.moment());
	const rest = focus.moment().rss_bytes - sum(rows, (row) => row.resident_bytes);
	return [...withFrames(report, rows), { frames: ["[smaller stacks]"], resident_bytes: rest }];
}
