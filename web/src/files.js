// The busiest files of the window that is in focus.

import { barChart } from "./bars.js";
import { el, fill, hint } from "./dom.js";
import { changeIn } from "./moments.js";
import { bytes } from "./units.js";

const TOP_ROWS = 12;
/** @type {import("./bars.js").Measure[]} */
const MEASURES = [
	["read_bytes", "Read by calls", bytes],
	["write_bytes", "Written by calls", bytes],
	["block_read_bytes", "Read from disk", bytes],
	["block_write_bytes", "Written to disk", bytes],
];

/** @param {import("./data.js").Row} row */
const moved = (row) => MEASURES.reduce((total, [key]) => total + (row[key] ?? 0), 0);

/**
 * @param {import("./data.js").Report} report
 * @param {import("./focus.js").Focus} focus
 */
export function filesSection(report, focus) {
	if (!report.rows("moment_files").some(moved)) return null;

	const place = el("div");
	focus.follow(() => {
		const rows = changeIn(report, "moment_files", focus).filter(moved);
		const chart = barChart({
			title: `The busiest files ${focus.span()}`,
			rows: rows.sort((a, b) => moved(b) - moved(a)).slice(0, TOP_ROWS),
			labels: ["File", (row) => row.name],
			measures: MEASURES,
		});
		chart?.classList.add("across");
		fill(place, chart ?? hint(`No file was read or written ${focus.span()}.`));
	});
	return place;
}
