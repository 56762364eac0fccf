// The bar charts: page sizes, VMA sizes, latency, sharing and functions.

import { barChart, chartGrid } from "./bars.js";
import { groupBy } from "./data.js";
import { el, fill, hint, searchBox, toolbar } from "./dom.js";
import { baseName, bytes, count, duration } from "./units.js";

/** @typedef {import("./data.js").Report} Report */
/** @typedef {import("./data.js").Row} Row */

const TOP_ROWS = 15;
const FUNCTIONS_BY_CPU = 6;

/**
 * @param {string} title
 * @param {string} noun
 * @param {Row[]} rows
 */
function sizeDistribution(title, noun, rows) {
	return barChart({
		title,
		rows,
		labels: ["Size", (row) => `≥ ${bytes(row.from_bytes)}`],
		measures: [
			["count", noun, count],
			["bytes", "Total size", bytes],
		],
	});
}

/** @param {Report} report */
export function pageCharts(report) {
	const sizes = report.rows("page_sizes");
	/** @type {import("./bars.js").BarChart["labels"]} */
	const bySize = ["Page size", (row) => bytes(row.page_size)];
	return chartGrid([
		barChart({
			title: "Fragmentation against page size",
			rows: sizes,
			labels: bySize,
			measures: [
				["waste_bytes", "Virtual waste", bytes],
				["resident_waste_bytes", "Resident waste", bytes],
			],
			note: "What rounding up to pages of each size would add to the counted VMAs.",
		}),
		barChart({
			title: "Translation entries against page size",
			rows: sizes,
			labels: bySize,
			measures: [
				["pages", "Entries for all", count],
				["resident_pages", "For what is resident", count],
			],
		}),
		barChart({
			title: "Translation entries with mixed page sizes",
			rows: report.rows("translation"),
			labels: ["Sizes", (row) => row.sizes],
			measures: [
				["aligned", "Entries, aligned", count],
				["by_length", "By length alone", count],
			],
		}),
		sizeDistribution("Counted VMAs by size", "VMAs", report.rows("vma_sizes")),
		sizeDistribution("Holes by size", "Holes", report.rows("hole_sizes")),
	]);
}

/**
 * @param {string} title
 * @param {Row[]} rows
 * @param {[heading: string, key: string]} subject
 */
function percentiles(title, rows, [heading, key]) {
	return barChart({
		title,
		rows,
		labels: [heading, (row) => row[key].replaceAll("_", " ")],
		measures: [
			["p50_ns", "Median", duration],
			["p99_ns", "p99", duration],
		],
	});
}

/** @param {Report} report */
export function latencyCharts(report) {
	const histograms = groupBy(report.rows("latency_histograms"), ({ name, operation }) =>
		name === "calls" ? `Calls: ${operation}` : `Disk ${name}: ${operation}`,
	);
	return chartGrid([
		percentiles("Faults", report.rows("fault_latency"), ["Kind", "kind"]),
		percentiles("Mapping calls", report.rows("mapping_latency"), ["Call", "call"]),
		...[...histograms].map(([title, rows]) =>
			barChart({
				title,
				rows,
				labels: ["Latency", (row) => `≥ ${duration(row.from_ns)}`],
				measures: [["count", rows[0].name === "calls" ? "Calls" : "Requests", count]],
			}),
		),
	]);
}

/** @param {Report} report */
export function sharingCharts(report) {
	/** @type {import("./bars.js").Measure[]} */
	const measures = [
		["resident_bytes", "Resident", bytes],
		["effective_resident_bytes", "Effective", bytes],
		["sole_mapped_bytes", "Not shared", bytes],
	];
	const processes = report.rows("processes").filter((row) => row.pid != null);
	const files = report.rows("files").filter((row) => row.pid == null);
	return chartGrid(
		[
			barChart({
				title: "The largest processes",
				rows: processes.slice(0, TOP_ROWS),
				labels: ["Process", (row) => `${row.name} (${row.pid})`],
				measures,
				note: "Effective sizes divide each page among the processes that map it.",
			}),
			barChart({
				title: "The largest files, in all processes",
				rows: files.slice(0, TOP_ROWS),
				labels: ["File", (row) => baseName(row.name)],
				measures,
			}),
		],
		"grid",
	);
}

/**
 * @param {Row} subject a row of the functions table
 * @param {Row[]} rows of all functions on all CPUs
 */
function cpuChart({ name, module }, rows) {
	const own = rows.filter((row) => row.name === name && row.module === module && row.cpu != null);
	return barChart({
		title: `${name}, by CPU`,
		rows: own.sort((a, b) => a.cpu - b.cpu),
		labels: ["CPU", (row) => String(row.cpu)],
		measures: [
			["mean_ns", "Mean time", duration],
			["count", "Calls", count],
		],
	});
}

/** @param {Report} report */
export function callCharts(report) {
	const functions = report.rows("functions");
	const cpus = new Set(report.rows("function_cpus").map((row) => row.cpu));
	const grid = el("div");
	/** @param {string} sought */
	function show(sought) {
		const found = functions.filter((row) => row.name.toLowerCase().includes(sought));
		const totals = barChart({
			title: "Functions with the most time",
			rows: found.slice(0, TOP_ROWS),
			labels: ["Function", (row) => row.name],
			measures: [
				["cum_ns", "With callees", duration],
				["self_ns", "Self", duration],
				["count", "Calls", count],
			],
		});
		const byCpu = found
			.slice(0, cpus.size > 1 ? FUNCTIONS_BY_CPU : 0)
			.map((subject) => cpuChart(subject, report.rows("function_cpus")));
		totals?.classList.add("across");
		fill(grid, chartGrid([totals, ...byCpu]) ?? hint("No function has that in its name."));
	}
	if (!functions.length) return null;
	show("");
	return el("div", {}, toolbar(searchBox("Filter functions", show)), grid);
}
