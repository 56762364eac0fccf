// Every table of the report, under its view and that view's notes.

import { groupBy } from "./data.js";
import { el, hint } from "./dom.js";
import { humanise, TableView } from "./table_view.js";
import { counted, exact } from "./units.js";

/** @typedef {import("./data.js").Report} Report */

/**
 * Says how many rows of a table are not in the page, if any.
 * @param {Report} report
 * @param {string} name
 */
function omissionHint(report, name) {
	const table = report.table(name);
	if (!table?.omitted) return null;
	const total = exact(table.rows.length + table.omitted);
	const text = `The page holds ${exact(table.rows.length)} of the ${total} rows of ${name}`;
	return el("p", { class: "warning" }, `${text}; --top all keeps every one.`);
}

/**
 * What a picture that is drawn from this table lacks.
 * @param {Report} report
 * @param {string} name
 */
export function caveats(report, name) {
	const view = report.table(name)?.view;
	const notes = report.tables.flatMap((table) => (table.view === view ? table.notes : []));
	const gaps = notes.filter((note) => note.startsWith("This leaves out"));
	return [omissionHint(report, name), ...gaps.map((note) => hint(note))];
}

/**
 * Its rows are drawn when it is first opened.
 * @param {Report} report
 * @param {import("./data.js").Table} table
 * @param {boolean} isOpen
 */
function folded(report, table, isOpen) {
	const title = table.title ?? humanise(table.name).replace(/^./, (first) => first.toUpperCase());
	const size = counted(table.rows.length + table.omitted, "row");
	const summary = el("summary", {}, title, " ", el("small", {}, `${table.name} · ${size}`));
	const details = el("details", { id: `table-${table.name}`, class: "table" }, summary);
	const draw = () => {
		if (details.children.length > 1) return;
		details.append(omissionHint(report, table.name) ?? "", new TableView(table).element);
	};

	summary.addEventListener("click", draw);
	details.addEventListener("toggle", draw);
	details.open = isOpen;
	return details;
}

/** @param {Report} report */
export function tablesSection(report) {
	const views = [...groupBy(report.tables, (table) => table.view)];
	/** @param {string} view */
	const isAboutTheRun = (view) => view === "meta" || view === "health";
	const lead = report.tables.find((table) => table.rows.length && !isAboutTheRun(table.view));

	views.sort(([a], [b]) => Number(isAboutTheRun(a)) - Number(isAboutTheRun(b)));
	const cards = views.map(([view, tables]) => {
		const notes = tables.flatMap((table) => table.notes);
		const filled = tables.filter((table) => table.rows.length || table.omitted);
		if (!notes.length && !filled.length) return null;
		return el(
			"div",
			{ id: `view-${view}`, class: "card view" },
			el("h3", {}, view),
			notes.map((note) => hint(note)),
			filled.map((table) => folded(report, table, table === lead)),
		);
	});
	return el("div", {}, cards);
}
