// One timeline: a uPlot chart, and a legend that gives totals or the values under the cursor.

import uPlot from "uplot";
import { floorIndex } from "./data.js";
import { el, fill, onWidth, swatch } from "./dom.js";
import { colour, onThemeChange, SERIES_TONES } from "./theme.js";
import { axisUnit } from "./timeline_data.js";
import { bytes, exact, time } from "./units.js";

/** @typedef {import("./timeline_data.js").Chart} Chart */
/** @typedef {{from: number, to: number, steps: number[]}} Window */

const HEIGHT = 140;
const FONT = "11px system-ui, sans-serif";
const POWERS_OF_TWO = Array.from({ length: 64 }, (_, power) => 2 ** power);
const ROUND_COUNTS = Array.from({ length: 18 }, (_, power) =>
	[1, 2, 5].map((digit) => digit * 10 ** power),
).flat();
/** In seconds. */
const TIME_TICKS = [
	...ROUND_COUNTS.slice(0, 14).map((amount) => amount / 1000),
	...[1, 2, 5, 10, 30].map((minutes) => 60 * minutes),
	...[1, 2, 6].map((hours) => 3600 * hours),
	...ROUND_COUNTS.map((days) => 86400 * days),
];

/**
 * @param {number} seconds
 * @param {number} tick the distance between labels
 */
function timeLabel(seconds, tick) {
	if (tick >= 3600) return `${exact(seconds / 3600)} h`;
	if (tick >= 60) return `${exact(seconds / 60)} min`;
	return `${Number(seconds.toFixed(3))} s`;
}

/** @returns {uPlot.Axis} */
function plainAxis() {
	return {
		font: FONT,
		stroke: () => colour("faint"),
		grid: { stroke: () => colour("line"), width: 1 },
		ticks: { show: false },
		gap: 4,
	};
}

/**
 * @param {Chart} chart
 * @returns {uPlot.Axis[]}
 */
function axesOf(chart) {
	return [
		{
			...plainAxis(),
			size: 22,
			space: 70,
			incrs: TIME_TICKS,
			values: (_plot, ticks, _axis, _space, tick) => ticks.map((at) => timeLabel(at, tick)),
		},
		{
			...plainAxis(),
			size: 70,
			space: 24,
			incrs: chart.unit === bytes ? POWERS_OF_TWO : ROUND_COUNTS,
			values: (_plot, ticks) => ticks.map(axisUnit(chart)),
		},
	];
}

export class TimelineChart {
	/**
	 * @param {Chart} chart
	 * @param {import("./timeline_data.js").Periods} periods
	 * @param {(from: number, to: number) => void} zoom
	 * @param {import("./focus.js").Focus} focus
	 */
	constructor(chart, periods, zoom, focus) {
		const last = periods.rows[periods.rows.length - 1];
		const all = chart.series.map(([key, label], at) => ({
			key,
			label,
			tone: SERIES_TONES[at],
		}));
		const known = all.filter(({ key }) => last[key] != null);
		const busy = known.filter(({ key }) => last[key] > 0);

		this.chart = chart;
		this.periods = periods;
		/** @type {Window} */
		this.window = { from: periods.start, to: periods.end, steps: [] };
		this.series = (busy.length ? busy : known.slice(0, 2)).map((series) => ({
			...series,
			reading: el("b"),
		}));
		this.moment = el("span", { class: "hint" });
		const frame = el("div", { class: "plot" });
		this.plot = new uPlot(this.options(zoom), [[]], frame);
		this.element = el(
			"figure",
			{ class: "card timeline", "data-chart": chart.title },
			el("figcaption", {}, el("h3", {}, chart.title), this.moment, this.legend()),
			frame,
		);
		onWidth(frame, () => this.plot.setSize({ width: frame.clientWidth, height: HEIGHT }));
		onThemeChange(() => this.plot.redraw(false, true));
		if (focus.moments.length > 1) this.markMoment(focus);
	}

	/**
	 * Draws a line at the moment in focus, and lets a click move it.
	 * @param {import("./focus.js").Focus} focus
	 */
	markMoment(focus) {
		const { over } = this.plot;
		const line = over.appendChild(el("div", { class: "moment" }));
		let pressed = NaN;

		over.addEventListener("mousedown", (event) => (pressed = event.clientX));
		over.addEventListener("click", ({ clientX }) => {
			const left = clientX - over.getBoundingClientRect().left;
			if (Math.abs(clientX - pressed) < 3) focus.pin(this.plot.posToVal(left, "x") * 1e9);
		});
		focus.follow(() => {
			const { from, to } = this.window;
			const part = (focus.moment().time_ns - from) / (to - from);
			line.hidden = focus.isChange() || part < 0 || part > 1;
			line.style.left = `${100 * part}%`;
		});
	}

	/**
	 * @param {(from: number, to: number) => void} zoom
	 * @returns {uPlot.Options}
	 */
	options(zoom) {
		/** @param {uPlot} plot */
		const zoomToSelection = (plot) => {
			const { left, width } = plot.select;
			if (width < 3) return;
			plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
			zoom(plot.posToVal(left, "x") * 1e9, plot.posToVal(left + width, "x") * 1e9);
		};
		return {
			width: 300,
			height: HEIGHT,
			padding: [8, 16, 0, 0],
			legend: { show: false },
			cursor: {
				y: false,
				points: { show: false },
				drag: { setScale: false },
				sync: { key: "time", filters: { pub: (type) => type === "mousemove" } },
				bind: { dblclick: () => () => (zoom(-Infinity, Infinity), null) },
			},
			scales: {
				x: { time: false, range: () => [this.window.from / 1e9, this.window.to / 1e9] },
				y: { range: (_plot, _least, most) => [0, Math.max(1, most * 1.05)] },
			},
			axes: axesOf(this.chart),
			series: [
				{},
				...this.series.map(({ tone }) => ({
					stroke: () => colour(tone),
					fill: () => colour(tone) + (this.series.length > 1 ? "14" : "30"),
					width: 1.5,
					points: { show: false },
					paths: uPlot.paths.stepped?.({ align: 1 }),
				})),
			],
			hooks: { setSelect: [zoomToSelection], setCursor: [() => this.showReadings()] },
		};
	}

	legend() {
		const entries = this.series.map(({ label, tone, reading }, index) => {
			const entry = el(
				"button",
				{ type: "button", "aria-pressed": "true", title: "Show or hide" },
				swatch(tone),
				`${label} `,
				reading,
			);
			entry.addEventListener("click", () => {
				const show = !this.plot.series[index + 1].show;
				entry.setAttribute("aria-pressed", String(show));
				this.plot.setSeries(index + 1, { show });
			});
			return entry;
		});
		return el("span", { class: "legend" }, entries);
	}

	/** @param {Window} window */
	show(window) {
		this.window = window;
		this.plot.setData([
			window.steps.map((edge) => this.periods.edges[edge] / 1e9),
			...this.series.map(({ key }) => this.periods.values(this.chart, key, window.steps)),
		]);
		this.showReadings();
	}

	showReadings() {
		const { chart, periods, plot } = this;
		const { steps } = this.window;
		const left = plot?.cursor.left ?? -1;
		if (!steps.length) return;
		if (left < 0) {
			fill(this.moment, chart.isRate ? "in all:" : "at most:");
			for (const { key, reading } of this.series)
				fill(reading, chart.unit(periods.amount(chart, key, steps[0], steps.at(-1) ?? 0)));
			return;
		}
		const seconds = plot.posToVal(left, "x");
		const step = floorIndex(plot.data[0], seconds);
		fill(this.moment, `at ${time(seconds * 1e9)}:`);
		this.series.forEach(({ reading }, index) =>
			fill(reading, axisUnit(chart)(plot.data[index + 1][step] ?? 0)),
		);
	}
}
