// Flame graphs, with callers above their callees.

import { sum } from "./data.js";
import { button, el, fill, hint, keys, onWidth, searchBox, switcher, toolbar } from "./dom.js";
import { calleesOf, findFrames, mergeStacks, moduleOf, weightsOf } from "./flame_data.js";
import { caveats } from "./tables.js";
import { SERIES_TONES } from "./theme.js";
import { percent } from "./units.js";

/** @typedef {import("./flame_data.js").Frame} Frame */

const ROW = 19;
const NARROWEST = 2;
/** Below the frame that fills the width; zooming in shows more. */
const DEEPEST = 128;
const MOST_REVEALED = 100;

class FlameView {
	/**
	 * @param {Frame} root
	 * @param {import("./units.js").Unit} unit
	 */
	constructor(root, unit) {
		this.root = this.zoomed = this.selected = root;
		this.unit = unit;
		this.sought = "";
		/** @type {Frame[]} */
		this.found = [];
		/** @type {Set<Frame>} matches and their callers, which are drawn however narrow */
		this.revealed = new Set();
		/** @type {Map<Frame, HTMLElement>} */
		this.boxes = new Map();
		/** @type {Map<string, string>} */
		this.tones = new Map();
		this.detail = el("output", { id: "frame-detail", class: "detail" });
		this.graph = el("div", {
			class: "flame",
			tabindex: 0,
			role: "application",
			"aria-label": "Flame graph. The arrow keys move, Enter zooms in and Escape out.",
			onkeydown: keys({
				ArrowUp: () => this.moveTo(this.selected.parent),
				ArrowDown: () => this.moveTo(calleesOf(this.selected)[0]),
				ArrowLeft: () => this.moveTo(this.sibling(-1)),
				ArrowRight: () => this.moveTo(this.sibling(1)),
				Enter: () => this.zoom(this.selected),
				Escape: () => this.zoom(root),
			}),
		});
		this.scroller = el("div", { class: "scroller" }, this.graph);
		this.element = el("div", {}, this.detail, this.scroller);
		onWidth(this.graph, () => this.draw());
	}

	/** @param {number} distance */
	sibling(distance) {
		const all = this.selected.parent ? calleesOf(this.selected.parent) : [];
		return all[all.indexOf(this.selected) + distance];
	}

	/** @param {Frame | undefined} frame */
	moveTo(frame) {
		if (!frame) return;
		if (this.boxes.has(frame)) this.select(frame);
		else this.zoom(frame);
		this.boxes.get(frame)?.scrollIntoView({ block: "nearest" });
	}

	/** @param {Frame} frame */
	select(frame) {
		this.boxes.get(this.selected)?.classList.remove("selected");
		this.boxes.get(frame)?.classList.add("selected");
		this.selected = frame;
		fill(this.detail, el("b", {}, frame.name), ` ${this.describe(frame.value)}`);
	}

	/** @param {number} value */
	describe(value) {
		return `${this.unit(value)}, ${percent(value / (this.root.value || 1))}`;
	}

	/** @param {Frame} frame */
	zoom(frame) {
		this.zoomed = this.selected = frame;
		this.draw();
	}

	/** @param {Frame} frame */
	matches(frame) {
		return frame !== this.root && frame.name.toLowerCase().includes(this.sought);
	}

	/** @param {string} sought */
	search(sought) {
		this.sought = sought;
		this.found = sought ? findFrames(this.root, (frame) => this.matches(frame)) : [];
		this.revealed.clear();
		for (const match of this.found.slice(0, MOST_REVEALED))
			for (let frame = match; frame.parent; frame = frame.parent) this.revealed.add(frame);
		this.zoom(this.root);
		this.scroller.scrollTop = (this.boxes.get(this.found[0])?.offsetTop ?? 0) - 4 * ROW;
	}

	nextMatch() {
		const next = this.found[(this.found.indexOf(this.zoomed) + 1) % this.found.length];
		if (!next) return;
		this.zoom(next);
		this.boxes.get(next)?.scrollIntoView({ block: "nearest" });
	}

	draw() {
		const least = (NARROWEST * this.zoomed.value) / (this.graph.clientWidth || 1);
		const callers = [];
		for (let frame = this.zoomed.parent; frame; frame = frame.parent) callers.unshift(frame);

		this.boxes.clear();
		callers.forEach((frame, row) => this.addBox(frame, row, 0, 1).classList.add("caller"));
		let row = callers.length;
		let level = [{ frame: this.zoomed, before: 0 }];
		for (; level.length && row < callers.length + DEEPEST; row++) {
			level = level.flatMap(({ frame, before }) => {
				this.addBox(
					frame,
					row,
					before / this.zoomed.value,
					frame.value / this.zoomed.value,
				);
				let next = before;
				return calleesOf(frame)
					.filter((callee) => callee.value >= least || this.revealed.has(callee))
					.map((callee) => ({
						frame: callee,
						before: (next += callee.value) - callee.value,
					}));
			});
		}
		this.graph.style.height = `${row * ROW}px`;
		fill(this.graph, [...this.boxes.values()]);
		this.select(this.selected);
		if (!this.sought || this.selected !== this.root) return;
		const weight = sum(this.found, (frame) => frame.value);
		fill(this.detail, el("b", {}, "Matching stacks"), ` ${this.describe(weight)}`);
	}

	/**
	 * Each file's frames share a colour.
	 * @param {Frame} frame
	 */
	toneOf(frame) {
		if (this.sought) return this.matches(frame) ? "orange" : "plain";
		if (frame === this.root || frame.name.startsWith("[")) return "grey";
		const module = moduleOf(frame.name) || frame.name;
		if (!this.tones.has(module))
			this.tones.set(module, SERIES_TONES[this.tones.size % SERIES_TONES.length]);
		return this.tones.get(module);
	}

	/**
	 * @param {Frame} frame
	 * @param {number} row
	 * @param {number} left as a part of the width
	 * @param {number} width likewise
	 */
	addBox(frame, row, left, width) {
		const box = el(
			"div",
			{
				class: `frame ${this.toneOf(frame)}`,
				style: `top: ${row * ROW}px; left: ${100 * left}%; width: ${100 * width}%`,
				title: `${frame.name}\n${this.describe(frame.value)}`,
				onmousemove: () => this.select(frame),
				onclick: () => this.zoom(frame),
			},
			width > 0.02 && frame.name,
		);
		this.boxes.set(frame, box);
		return box;
	}
}

/**
 * @param {import("./data.js").Report} report
 * @param {import("./focus.js").Focus} focus
 */
export function flameSection(report, focus) {
	const weights = weightsOf(report);
	if (!weights.length) return null;

	/** @type {FlameView} */
	let view;
	let [weight, sought] = [weights[0], ""];
	const card = el("div", { class: "card" });
	const search = searchBox("Find frames", (text) => view.search((sought = text)));
	function show() {
		const { table, key, unit, meaning, inFocus } = weight;
		const [rows, when] =
			inFocus && focus.moments.length ? inFocus(report, focus) : [report.rows(table), ""];
		view = new FlameView(mergeStacks(rows, key), unit);
		fill(
			card,
			view.element,
			hint(
				`${meaning} ${when}`,
				rows.some((row) => row.scaled) && " Scaled from a sample of stacks.",
				" Click a frame to zoom in, and one above it to zoom out. Keys: arrows, Enter, Esc.",
			),
			caveats(report, table),
		);
		if (sought) view.search(sought);
	}
	search.addEventListener("keydown", keys({ Enter: () => view.nextMatch() }));
	focus.follow(show);
	const choice = switcher("Weight", weights, (chosen) => ((weight = chosen), show()));
	const next = button("Next match", () => view.nextMatch());
	return el("div", {}, toolbar(choice, search, next), card);
}
