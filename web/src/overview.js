// The opening of the page: what was traced, what was lost, the main figures and the findings.

import { groupBy, sum } from "./data.js";
import { diffWarnings } from "./diff.js";
import { el } from "./dom.js";
import { chain } from "./stacks.js";
import { VIEW_TITLES } from "./titles.js";
import { baseName, bytes, count, counted, date, duration, percent, signed } from "./units.js";

/** @typedef {import("./data.js").Report} Report */
/** @typedef {[label: string, value: number | null | undefined, unit: (n: number) => string]} Figure */

const NAMES_IN_TITLE = 3;
const MOST_FINDINGS = 7;
/** Their notes are caveats about the report, or have a place of their own. */
const QUIET_VIEWS = new Set("meta health findings peak moments history maps latency".split(" "));
const HOLDERS_SHOWN = 3;
const NOTABLE_SHARE = 0.05;

/** @param {Report} report */
export function subjectOf(report) {
	const rows = [...report.rows("summary"), ...report.rows("processes")];
	const byPid = groupBy(rows, (row) => row.pid);
	const processes = [...byPid.values()].map(([row]) => row).filter((row) => row.pid != null);
	const names = [...new Set(processes.map((row) => row.comm ?? row.name))];
	if (processes.length === 1) return `${names[0]} (pid ${processes[0].pid})`;
	if (!processes.length) return subjectWithoutProcesses(report);
	const more = names.length > NAMES_IN_TITLE ? ", …" : "";
	return `${names.slice(0, NAMES_IN_TITLE).join(", ")}${more} (${processes.length} processes)`;
}

/** @param {Report} report */
function subjectWithoutProcesses(report) {
	const [old, ...others] = report.rows("diff_runs").map((row) => baseName(row.run));
	if (old) return `${old} → ${others.join(", ")}`;
	if (report.rows("tree").length) return "Memory tree";
	if (report.rows("functions").length) return "Function calls";
	return report.rows("vmas").length ? "Address space" : "Report";
}

/** @param {Report} report */
function circumstances(report) {
	const meta = report.row("meta");
	const health = report.row("health");
	const periods = report.rows("periods");
	return [
		meta.realtime_ns && date(meta.realtime_ns),
		periods.length > 1 && duration(periods.at(-1)?.time_ns - health.counted_from_ns),
		meta.kernel && `Linux ${meta.kernel}`,
		meta.architecture,
		meta.cpus && counted(meta.cpus, "CPU"),
		meta.kernel && `${bytes(meta.page_size)} pages`,
		meta.version && `vmbpf ${meta.version}`,
	].filter(Boolean);
}

/** @param {Report} report */
function healthLine(report) {
	const health = report.row("health");
	const notes = report.table("health")?.notes ?? [];
	const troubled = health.lost_events > 0 || health.unavailable?.length > 0;
	// A foreign file has events only by way of being read.
	if (!troubled && !report.row("meta").version) return null;
	return el(
		"p",
		{ id: "health", class: troubled ? "warning" : "hint" },
		troubled && el("strong", {}, health.lost_events ? "Events were lost. " : "Incomplete. "),
		notes.join(" "),
		health.end === null && " This stops short of the end of the recording.",
	);
}

/**
 * @param {Report} report
 * @returns {Figure[]}
 */
function figures(report) {
	const total = report.row("summary_total");
	const shared = report.rows("processes").find((row) => row.pid == null) ?? {};
	const traced = [
		["Peak resident", total.peak_real_bytes ?? total.peak_rss_bytes, bytes],
		["Resident change", total.rss_change_bytes, signed(bytes)],
		["Virtual, at the end", total.vm_bytes, bytes],
		["VMAs, at the end", total.vmas, count],
		["Minor faults", total.minor_faults, count],
		["Major faults", total.major_faults, count],
		["Disk read", total.block_read_bytes, bytes],
		["Disk written", total.block_write_bytes, bytes],
		["Function calls", report.row("call_totals").count, count],
		["Sum of resident sizes", shared.resident_bytes, bytes],
		["Effective resident", shared.effective_resident_bytes, bytes],
		["Not shared", shared.sole_mapped_bytes, bytes],
		["Writable", shared.writable_bytes, bytes],
		["Swapped", shared.swapped_bytes, bytes],
		["Virtual", shared.vm_bytes, bytes],
	].filter(([, value]) => value);
	return traced.length ? /** @type {Figure[]} */ (traced) : layoutFigures(report);
}

/**
 * @param {Report} report
 * @returns {Figure[]}
 */
function layoutFigures(report) {
	const rows = report.rows("categories");
	/** @type {Figure[]} */
	const all = [
		["Resident", sum(rows, (row) => row.rss_bytes), bytes],
		["Virtual", sum(rows, (row) => row.vm_bytes), bytes],
		["VMAs", sum(rows, (row) => row.vmas), count],
	];
	return all.filter(([, value]) => value);
}

/**
 * A report that is not of a trace has no findings, but each of its views opens with an answer.
 * @param {Report} report
 */
function leadingNotes(report) {
	const hasCalls = report.rows("functions").length > 0;
	const said = new Set();
	const views = [];
	for (const [view, tables] of groupBy(report.tables, (table) => table.view)) {
		if (QUIET_VIEWS.has(view) || (view === "calls" && !hasCalls)) continue;
		const notes = tables.flatMap((table) => table.notes).filter((note) => !said.has(note));
		notes.forEach((note) => said.add(note));
		if (notes.length) views.push({ view, notes });
	}
	const each = Math.max(1, Math.floor(MOST_FINDINGS / views.length));
	return views.slice(0, MOST_FINDINGS).map(({ view, notes }) => [
		el("dt", {}, el("a", { href: `#view-${view}` }, VIEW_TITLES[view] ?? view)),
		el(
			"dd",
			{},
			notes.slice(0, each).map((note) => el("div", {}, note)),
		),
	]);
}

/** @param {Report} report */
function findingsCard(report) {
	const items = report
		.rows("findings")
		.map(({ text, view, warning }) =>
			el(
				"li",
				{ class: warning ? "grave" : null },
				`${text} `,
				report.tables.some((table) => table.view === view) &&
					el("a", { href: `#view-${view}` }, "Evidence"),
			),
		);
	if (items.length) return el("ol", { class: "ranked card" }, items);
	if (report.isTrace()) return el("p", { class: "card" }, report.table("findings")?.notes ?? []);

	const notes = leadingNotes(report).flat();
	return notes.length > 0 && el("dl", { class: "findings card" }, notes);
}

/** @param {Report} report */
function holdersCard(report) {
	const holders = report.rows("peak_stacks").filter((row) => row.share >= NOTABLE_SHARE);
	const rows = holders.slice(0, HOLDERS_SHOWN).map((row) => {
		const maker = chain(row.short_stack) || row.made_by.replaceAll("_", " ");
		const cells = [bytes(row.real_bytes), percent(row.share)].map((text) => el("td", {}, text));
		const name = row.name && el("small", {}, ` ${row.name}`);
		return el("tr", {}, cells, el("td", { class: "stack" }, maker, name));
	});
	return (
		rows.length > 0 &&
		el(
			"div",
			{ id: "holders", class: "card" },
			el("h3", {}, "What held the peak"),
			el("table", {}, el("tbody", {}, rows)),
		)
	);
}

/** @param {Report} report */
export function overviewSection(report) {
	const tiles = figures(report).map(([label, value, unit]) =>
		el("div", {}, el("dt", {}, label), el("dd", {}, unit(value ?? 0))),
	);
	return el(
		"div",
		{ class: "overview" },
		el("h1", {}, subjectOf(report)),
		el("p", { class: "hint" }, circumstances(report).join(" · ")),
		diffWarnings(report),
		findingsCard(report),
		holdersCard(report),
		tiles.length > 0 && el("dl", { class: "figures" }, tiles),
		healthLine(report),
	);
}
