// What the timelines show, and how periods are pooled into as many steps as a chart can draw.

import { floorIndex, greatest } from "./data.js";
import { bytes, count, shortCount } from "./units.js";

/** @typedef {import("./data.js").Row} Row */
/**
 * @typedef {object} Chart
 * @property {string} title
 * @property {import("./units.js").Unit} unit
 * @property {boolean} isRate its columns are running totals, and not the maxima of each period
 * @property {[key: string, label: string][]} series
 */

const MOST_STEPS = 200;

/** @type {Chart[]} */
const CHARTS = [
	{ title: "Resident size", unit: bytes, isRate: false, series: [["max_rss_bytes", "resident"]] },
	{
		title: "Fault rate",
		unit: count,
		isRate: true,
		series: [
			["minor_faults", "minor"],
			["major_faults", "major"],
		],
	},
	{ title: "Virtual size", unit: bytes, isRate: false, series: [["max_vm_bytes", "virtual"]] },
	{
		title: "I/O rate",
		unit: bytes,
		isRate: true,
		series: [
			["block_read_bytes", "disk read"],
			["block_write_bytes", "disk write"],
			["file_read_bytes", "file read"],
			["file_write_bytes", "file write"],
			["net_read_bytes", "net in"],
			["net_write_bytes", "net out"],
		],
	},
	{ title: "VMAs", unit: count, isRate: false, series: [["max_vmas", "VMAs"]] },
	{
		title: "VMA operations",
		unit: count,
		isRate: true,
		series: [
			["alloc", "alloc"],
			["free", "free"],
			["resize", "resize"],
			["relocation", "move"],
			["access_change", "access"],
			["flag_change", "flags"],
		],
	},
	{ title: "Lost events", unit: count, isRate: true, series: [["lost_events", "lost"]] },
];

/**
 * What a chart's axis counts in.
 * @param {Chart} chart
 * @returns {import("./units.js").Unit}
 */
export function axisUnit({ unit, isRate }) {
	if (!isRate) return unit;
	return (value) => `${(unit === count ? shortCount : unit)(value)}/s`;
}

export class Periods {
	/** @param {import("./data.js").Report} report */
	constructor(report) {
		const rows = report.table("periods") ? report.rows("periods") : report.rows("series");
		this.rows = rows;
		/** Period i lasts from edge i to edge i + 1. */
		this.edges = [rows[0]?.from_ns ?? rows[0]?.time_ns, ...rows.map((row) => row.time_ns)];
		this.start = this.edges[0];
		this.end = this.edges[rows.length];
	}

	/** Those whose columns are known. Loss gets a chart only if there was any. */
	charts() {
		const last = this.rows[this.rows.length - 1];
		/** @param {string} key */
		const isKnown = (key) => (key === "lost_events" ? last[key] > 0 : last[key] != null);
		return CHARTS.filter((chart) => chart.series.some(([key]) => isKnown(key)));
	}

	/**
	 * The indexes of the edges between steps, from just before `from` to just after `to`.
	 * @param {number} from
	 * @param {number} to
	 */
	steps(from, to) {
		const first = Math.min(floorIndex(this.edges, from), this.rows.length - 1);
		const last = Math.min(floorIndex(this.edges, to) + 1, this.rows.length);
		const stride = Math.ceil((last - first) / MOST_STEPS);
		const steps = [first];
		// The last period may be very short, and would show a wild rate if it stood alone.
		for (let edge = first + stride; edge < last && edge + 1 < this.rows.length; edge += stride)
			steps.push(edge);
		return [...steps, last];
	}

	/**
	 * The maximum or the total between two edges.
	 * @param {Chart} chart
	 * @param {string} key
	 * @param {number} first
	 * @param {number} last
	 */
	amount(chart, key, first, last) {
		if (!chart.isRate) return greatest(this.rows.slice(first, last), (row) => row[key]);
		return Math.max(0, this.rows[last - 1][key] - (first ? this.rows[first - 1][key] : 0));
	}

	/**
	 * A value for each step, and the last once more to end the line.
	 * @param {Chart} chart
	 * @param {string} key
	 * @param {number[]} steps
	 */
	values(chart, key, steps) {
		const values = steps.slice(1).map((last, index) => {
			const seconds = (this.edges[last] - this.edges[steps[index]]) / 1e9;
			const amount = this.amount(chart, key, steps[index], last);
			return chart.isRate ? (seconds > 0 ? amount / seconds : 0) : amount;
		});
		return [...values, values[values.length - 1]];
	}
}
