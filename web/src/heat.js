// Which addresses were touched in each window of --working-set: addresses across, time down.

import { groupBy } from "./data.js";
import { el, hint } from "./dom.js";
import { bytes, time } from "./units.js";

/** @typedef {import("./data.js").Row} Row */

const FULL_SHADE = 9;
const MOST_MAPPINGS = 6;

/** @param {Row} window */
function strip({ shades, time_ns, touched_bytes }) {
	const stops = [...shades].map((digit, at) => {
		const tone = `color-mix(in srgb, var(--red) ${(100 * digit) / FULL_SHADE}%, var(--line))`;
		return `${tone} ${(100 * at) / shades.length}% ${(100 * (at + 1)) / shades.length}%`;
	});
	return el("div", {
		style: `background: linear-gradient(to right, ${stops.join(", ")})`,
		title: `${bytes(touched_bytes)} touched in the window that ended at ${time(time_ns)}`,
	});
}

/** @param {Row[]} windows of one mapping, oldest first */
function picture(windows) {
	const { pid, start, name, size_bytes, touched_bytes } = windows[windows.length - 1];
	const title = `${name || "[anonymous]"} at ${start} in ${pid}`;
	const sizes = `${bytes(touched_bytes)} of ${bytes(size_bytes)} touched in the last window`;
	return el(
		"figure",
		{ class: "card", "data-chart": title },
		el("figcaption", {}, el("h3", {}, title), el("span", { class: "hint" }, sizes)),
		el("div", { class: "heat", role: "img", "aria-label": sizes }, windows.map(strip)),
	);
}

/** @param {import("./data.js").Report} report */
export function heatSection(report) {
	const mappings = groupBy(report.rows("heat_map"), (row) => `${row.pid} ${row.start}`);
	if (!mappings.size) return null;
	return el(
		"div",
		{},
		el("div", { class: "grid" }, [...mappings.values()].slice(0, MOST_MAPPINGS).map(picture)),
		hint(
			"Addresses run across and time runs down. The stronger the colour, the more was touched.",
		),
	);
}
