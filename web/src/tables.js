// Every table of the report, under its view and that view's notes.

import { groupBy } from "./data.js";
import { el, hint } from "./dom.js";
import { humanise, TableView } from "./table_view.js";
import { TABLE_TITLES, UNLISTED_VIEWS, VIEW_TITLES } from "./titles.js";
import { counted, exact } from "./units.js";

/** @typedef {import("./data.js").Report} Report */

/** @param {string} name */
const sentence = (name) => humanise(name).replace(/^./, (first) => first.toUpperCase());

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
	const title = TABLE_TITLES[table.name] ?? table.title ?? sentence(table.name);
	const size = el("small", {}, counted(table.rows.length + table.omitted, "row"));
	const summary = el("summary", { title: `In JSON: ${table.name}` }, title, " ", size);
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
	const listed = report.tables.filter((table) => !UNLISTED_VIEWS.has(table.view));
	const views = [...groupBy(listed, (table) => table.view)];
	/** @param {string} view */
	const isAboutTheRun = (view) => ["meta", "health", "findings"].includes(view);
	const lead = listed.find((table) => table.rows.length && !isAboutTheRun(table.view));

	views.sort(([a], [b]) => Number(isAboutTheRun(a)) - Number(isAboutTheRun(b)));
	const cards = views.map(([view, tables]) => {
		const notes = tables.flatMap((table) => table.notes);
		const filled = tables.filter((table) => table.rows.length || table.omitted);
		if (!notes.length && !filled.length) return null;
		return el(
			"div",
			{ id: `view-${view}`, class: "card view" },
			el("h3", { title: `--view ${view}` }, VIEW_TITLES[view] ?? sentence(view)),
			notes.map((note) => hint(note)),
			filled.map((table) => folded(report, table, table === lead)),
		);
	});
	return el("div", {}, cards);
}
