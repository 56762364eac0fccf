// Puts the page together. A section appears if the report has the tables that it is drawn from.

import { addressSpaceSection } from "./address_space.js";
import { callCharts, latencyCharts, pageCharts, sharingCharts } from "./charts.js";
import { Report } from "./data.js";
import { diffSection, giveCausesUnits } from "./diff.js";
import { el, fill } from "./dom.js";
import { filesSection } from "./files.js";
import { flameSection } from "./flame.js";
import { Focus } from "./focus.js";
import { heatSection } from "./heat.js";
import { overviewSection, subjectOf } from "./overview.js";
import { tablesSection } from "./tables.js";
import { themeButton } from "./theme.js";
import { timelinesSection } from "./timelines.js";
import { treemapSection } from "./treemap.js";

/**
 * @type {[id: string, title: string, build: (report: Report, focus: Focus) => HTMLElement | null][]}
 */
const SECTIONS = [
	["findings", "Findings", overviewSection],
	["changes", "Changes", diffSection],
	["flame", "Which code", flameSection],
	["timelines", "Timelines", timelinesSection],
	["treemap", "Memory tree", treemapSection],
	["files", "Files", filesSection],
	["heat", "Memory in use", heatSection],
	["address-space", "Address space", addressSpaceSection],
	["sharing", "Sharing", sharingCharts],
	["calls", "Functions", callCharts],
	["pages", "Pages and VMAs", pageCharts],
	["latency", "Latency", latencyCharts],
	["tables", "Tables", tablesSection],
];

/**
 * One section's fault must not cost the reader the others.
 * @param {() => HTMLElement | null} build
 */
function attempt(build) {
	try {
		return build();
	} catch (error) {
		console.error(error);
		return el("p", { class: "warning" }, `This section could not be drawn: ${error}`);
	}
}

function showReport() {
	const report = new Report(JSON.parse(document.getElementById("data")?.textContent ?? ""));
	const links = el("nav", { "aria-label": "Sections" });
	const focus = new Focus(report);
	const bar = el("header", {}, el("strong", {}, "vmbpf"), links, focus.control(), themeButton());
	const main = el("main");

	giveCausesUnits(report);
	for (const [id, title, build] of SECTIONS) {
		const content = attempt(() => build(report, focus));
		if (!content) continue;
		const heading = main.children.length ? el("h2", {}, title) : null;
		links.append(el("a", { href: `#${id}` }, title));
		main.append(el("section", { id, "aria-label": title }, heading, content));
	}
	document.title = `${subjectOf(report)} · vmbpf`;
	fill(document.body, bar, main);
	requestAnimationFrame(() => setTimeout(() => performance.mark("ready")));
}

showReport();
