// What the reader is looking at: a window of time, and its peak, its end or the change across it.
// The flame graph, the mappings and the file table all follow it.

import { el, fill, switcher } from "./dom.js";
import { bytes, signed, time } from "./units.js";

/** @typedef {import("./data.js").Row} Row */
/** @typedef {"peak" | "end" | "change"} Aspect */

/** @type {{label: string, aspect: Aspect}[]} */
const ASPECTS = [
	{ label: "Peak", aspect: "peak" },
	{ label: "End", aspect: "end" },
	{ label: "Change", aspect: "change" },
];

export class Focus {
	/** @param {import("./data.js").Report} report */
	constructor(report) {
		this.moments = report.rows("moments");
		/** @type {Aspect} */
		this.aspect = this.moments.length > 1 ? "peak" : "end";
		/** The moments that enclose the window, as indexes. */
		this.range = [0, this.moments.length - 1];
		/** @type {Row | undefined} one that the reader has clicked on */
		this.pinned = undefined;
		/** @type {(() => void)[]} */
		this.followers = [];
	}

	/**
	 * Calls it now, and after every change.
	 * @param {() => void} follower
	 */
	follow(follower) {
		this.followers.push(follower);
		follower();
	}

	changed() {
		for (const follower of this.followers) follower();
	}

	/**
	 * @param {number} from
	 * @param {number} to
	 */
	setWindow(from, to) {
		const times = this.moments.map((moment) => moment.time_ns);
		const after = times.findIndex((at) => at >= to);
		const before = times.findLastIndex((at) => at <= from);
		this.window = { from, to };
		this.range = [Math.max(0, before), after < 0 ? times.length - 1 : after];
		this.pinned = undefined;
		this.changed();
	}

	clearWindow() {
		this.window = this.pinned = undefined;
		this.range = [0, this.moments.length - 1];
		this.changed();
	}

	/**
	 * Goes to the nearest moment that the page holds.
	 * @param {number} at
	 */
	pin(at) {
		/** @param {Row} moment */
		const distance = (moment) => Math.abs(moment.time_ns - at);
		this.pinned = this.moments.reduce((a, b) => (distance(b) < distance(a) ? b : a));
		this.changed();
	}

	/** If so, the report's own tables apply, which have every row. */
	isWhole() {
		return !this.window && !this.pinned;
	}

	isChange() {
		return this.aspect === "change" && !this.pinned;
	}

	first() {
		return this.moments[this.range[0]];
	}

	last() {
		return this.pinned ?? this.moments[this.range[1]];
	}

	/** The moment on show. Memory only changes between moments by less than they can tell. */
	moment() {
		const { from, to } = this.window ?? { from: -Infinity, to: Infinity };
		const inside = this.moments.filter(({ time_ns }) => from <= time_ns && time_ns <= to);
		if (this.pinned || this.aspect === "change" || !inside.length) return this.last();
		if (this.aspect === "end") return inside[inside.length - 1];
		return inside.reduce((a, b) => (b.rss_bytes > a.rss_bytes ? b : a));
	}

	span() {
		return `from ${time(this.first().time_ns)} to ${time(this.last().time_ns)}`;
	}

	describe() {
		const { time_ns, rss_bytes } = this.moment();
		if (!this.isChange()) return `${bytes(rss_bytes)} resident at ${time(time_ns)}`;
		return `${signed(bytes)(rss_bytes - this.first().rss_bytes)} ${this.span()}`;
	}

	/** For the page's header; null if there is nothing to choose between. */
	control() {
		if (this.moments.length < 2) return null;
		const status = el("output", { id: "focus-status", class: "hint" });
		const choice = switcher("Moment", ASPECTS, ({ aspect }) => {
			this.aspect = aspect;
			this.pinned = undefined;
			this.changed();
		});
		this.follow(() => {
			choice.classList.toggle("overruled", Boolean(this.pinned));
			fill(status, this.describe());
		});
		return el("div", { id: "focus" }, choice, status);
	}
}
