// A zoomable treemap, beside a table of the children of the node that it shows.

import { hierarchy, treemap } from "d3-hierarchy";
import { sum } from "./data.js";
import { button, el, fill, hint, keys, onWidth, swatch, switcher, toolbar } from "./dom.js";
import { caveats } from "./tables.js";
import { TONE_NAMES, treesOf } from "./tree_data.js";
import { baseName, bytes, counted, exact, percent, shortNames } from "./units.js";

/** @typedef {import("./tree_data.js").Branch} Branch */
/** @typedef {import("d3-hierarchy").HierarchyRectangularNode<Branch>} Tile */

const HEADING = 19;
const SMALLEST_PARENT = 56;
const SMALLEST_TILE = 3;
const DEEPEST = 6;
const TABLE_ROWS = 200;

/**
 * The largest first.
 * @param {Branch} branch
 */
function childrenOf(branch) {
	return branch.children.filter((child) => child.bytes > 0).sort((a, b) => b.bytes - a.bytes);
}

/**
 * Passes through nested groups that hold nothing else, as cgroups often do.
 * @param {Branch} root
 */
function pathToFirstFork(root) {
	const path = [root];
	for (;;) {
		const [first, ...others] = childrenOf(path[path.length - 1]);
		if (!first?.children.length || others.length) return path;
		path.push(first);
	}
}

/**
 * Lays out one level. What the children leave of their parent stays empty.
 * @param {Branch} parent
 * @param {number} width
 * @param {number} height
 * @returns {Tile[]}
 */
function layOut(parent, width, height) {
	const children = childrenOf(parent);
	const rest = { ...parent, bytes: parent.bytes - sum(children, (child) => child.bytes) };
	const parts = rest.bytes > 0 ? [...children, rest] : children;
	const root = hierarchy(parent, (branch) => (branch === parent ? parts : null));
	/** @type {import("d3-hierarchy").TreemapLayout<Branch>} */
	const layout = treemap();

	root.sum((branch) => (branch === parent ? 0 : branch.bytes));
	const tiles = layout.size([width, height]).paddingInner(2).round(true)(root).children ?? [];
	return tiles.slice(0, children.length);
}

class TreemapView {
	/** @param {Branch} root */
	constructor(root) {
		this.root = root;
		/** From the root to the node on show. */
		this.path = pathToFirstFork(root);
		/** @type {Set<string>} */
		this.tones = new Set();
		this.map = el("div", { class: "treemap", "aria-hidden": "true" });
		this.crumbs = el("nav", { class: "crumbs", "aria-label": "Path in the tree" });
		this.table = el("div", { class: "scroller" });
		this.legend = el("div", { class: "legend" });
		this.element = el(
			"div",
			{ onkeydown: keys({ Escape: () => this.zoomOut(), Backspace: () => this.zoomOut() }) },
			this.crumbs,
			el("div", { class: "beside" }, this.map, this.table),
			this.legend,
		);
		onWidth(this.map, () => this.draw());
	}

	/** @param {Branch[]} path */
	zoom(path) {
		this.path = path;
		this.draw();
		// The button that was pressed is gone, and the keyboard must not lose its place.
		[...this.crumbs.querySelectorAll("button")].at(-1)?.focus({ preventScroll: true });
	}

	zoomOut() {
		if (this.path.length > 1) this.zoom(this.path.slice(0, -1));
	}

	draw() {
		const { path, map } = this;
		const shown = path[path.length - 1];
		const crumbs = path.map((branch, at) =>
			button(baseName(branch.name), () => this.zoom(path.slice(0, at + 1))),
		);
		this.tones.clear();
		fill(this.crumbs, crumbs, el("output", {}, this.describe(shown)));
		fill(map, this.tiles(path, map.clientWidth, map.clientHeight));
		fill(this.table, this.childTable(shown));
		fill(
			this.legend,
			[...TONE_NAMES]
				.filter(([tone]) => this.tones.has(tone))
				.map(([tone, name]) => el("span", {}, swatch(`${tone} pale`), name)),
			el("span", { class: "hint" }, "Click a tile or a row to zoom in; Esc zooms out."),
		);
	}

	/** @param {Branch} branch */
	describe(branch) {
		return `${bytes(branch.bytes)}, ${percent(branch.bytes / this.root.bytes)} of the total`;
	}

	/**
	 * @param {Branch[]} path to their parent
	 * @param {number} width
	 * @param {number} height
	 * @returns {HTMLElement[]}
	 */
	tiles(path, width, height) {
		const parent = path[path.length - 1];
		const names = shortNames(parent.children.map((child) => child.name));
		return layOut(parent, width, height)
			.filter(({ x0, x1, y0, y1 }) => Math.min(x1 - x0, y1 - y0) >= SMALLEST_TILE)
			.map((tile) => this.tile([...path, tile.data], tile, names.get(tile.data.name)));
	}

	/**
	 * @param {Branch[]} path
	 * @param {Tile} tile
	 * @param {string} [name]
	 */
	tile(path, { data: branch, x0, x1, y0, y1 }, name) {
		const [width, height] = [x1 - x0, y1 - y0];
		const isParent = childrenOf(branch).length > 0;
		const isOpen =
			isParent &&
			Math.min(width, height) >= SMALLEST_PARENT &&
			path.length - this.path.length < DEEPEST;
		const label = [name, " ", el("small", {}, bytes(branch.bytes))];

		this.tones.add(branch.tone);
		return el(
			"div",
			{
				class: `tile ${branch.tone}${isOpen ? " open" : ""}`,
				style: `left: ${x0}px; top: ${y0}px; width: ${width}px; height: ${height}px`,
				title: `${branch.name}\n${this.describe(branch)}`,
				onclick: (/** @type {Event} */ event) => {
					event.stopPropagation();
					this.zoom(isParent ? path : path.slice(0, -1));
				},
			},
			width >= 48 &&
				height >= HEADING &&
				el("span", { class: height < 3 * HEADING ? "line" : null }, label),
			isOpen && el("div", {}, this.tiles(path, width - 6, height - HEADING - 3)),
		);
	}

	/** @param {Branch} parent */
	childTable(parent) {
		const children = childrenOf(parent);
		const listed = children.slice(0, TABLE_ROWS);
		const rest = parent.bytes - sum(listed, (child) => child.bytes);
		const others = children.length - listed.length;
		/** @type {(name: Node | string, size: number, title: string) => HTMLElement} */
		const row = (name, size, title) =>
			el(
				"tr",
				{},
				el("td", { class: "name", title }, name),
				el("td", { title: `${exact(size)} bytes` }, bytes(size)),
				el("td", {}, percent(size / parent.bytes)),
				el("td", {}, percent(size / this.root.bytes)),
			);
		const names = shortNames(children.map((child) => child.name));
		const rows = listed.map((child) => {
			const name = names.get(child.name) ?? child.name;
			const zoom = () => this.zoom([...this.path, child]);
			return row(
				childrenOf(child).length ? button(name, zoom) : name,
				child.bytes,
				child.name,
			);
		});
		const restName = others ? counted(others, "other") : "not in any of the parts above";
		if (rest >= 1) rows.push(row(`(${restName})`, rest, ""));
		const headings = ["Name", "Size", "Of parent", "Of total"].map((text) =>
			el("th", {}, text),
		);
		return el("table", {}, el("thead", {}, el("tr", {}, headings)), el("tbody", {}, rows));
	}
}

/**
 * @param {import("./data.js").Report} report
 * @param {import("./focus.js").Focus} focus
 */
export function treemapSection(report, focus) {
	const choices = treesOf(report, focus);
	if (!choices.length) return null;

	let { label } = choices[0];
	const card = el("div", { class: "card" });
	function show() {
		const tree = treesOf(report, focus).find((each) => each.label === label);
		if (!tree) return fill(card, hint("Nothing was mapped then."));
		const gaps = tree.tables.flatMap((name) => caveats(report, name));
		fill(card, new TreemapView(tree.root).element, tree.note && hint(tree.note), gaps);
	}
	focus.follow(show);
	const choice = switcher("Tree", choices, (chosen) => (({ label } = chosen), show()));
	return el("div", {}, toolbar(choice), card);
}
