// The timelines, which all show the same window of time.

import { clamp } from "./data.js";
import { button, el, fill, hint, keys, toolbar } from "./dom.js";
import { TimelineChart } from "./timeline_chart.js";
import { Periods } from "./timeline_data.js";
import { duration, time } from "./units.js";

const FEWEST_PERIODS_SHOWN = 4;

/**
 * @param {(left: number, right: number) => void} move moves the edges, by parts of the span
 * @param {() => void} reset
 */
function controls(move, reset) {
	const [closer, farther] = [() => move(0.25, -0.25), () => move(-0.5, 0.5)];
	const [earlier, later] = [() => move(-0.25, -0.25), () => move(0.25, 0.25)];
	return {
		buttons: [
			button("Zoom in", closer),
			button("Zoom out", farther),
			button("Earlier", earlier),
			button("Later", later),
			button("Reset", reset),
		],
		onkeydown: keys({
			"+": closer,
			"=": closer,
			"-": farther,
			ArrowLeft: earlier,
			ArrowRight: later,
			Escape: reset,
		}),
	};
}

/**
 * @param {import("./data.js").Report} report
 * @param {import("./focus.js").Focus} focus
 */
export function timelinesSection(report, focus) {
	const periods = new Periods(report);
	if (periods.rows.length < 2 || periods.end <= periods.start) return null;

	const whole = periods.end - periods.start;
	const narrowest = Math.min(whole, (FEWEST_PERIODS_SHOWN * whole) / periods.rows.length);
	const charts = periods.charts().map((chart) => new TimelineChart(chart, periods, zoom, focus));
	const status = el("output", { id: "time-window" });
	let [from, to] = [periods.start, periods.end];
	if (!charts.length) return null;

	/**
	 * @param {number} wantedFrom
	 * @param {number} wantedTo
	 */
	function zoom(wantedFrom, wantedTo) {
		const span = clamp(wantedTo - wantedFrom, narrowest, whole);
		from = clamp(wantedFrom, periods.start, periods.end - span);
		to = from + span;
		const steps = periods.steps(from, to);
		const step = periods.edges[steps[1]] - periods.edges[steps[0]];
		for (const chart of charts) chart.show({ from, to, steps });
		fill(status, `${time(from)} to ${time(to)}, in steps of ${duration(step)}`);
		if (span < whole) focus.setWindow(from, to);
		else if (!focus.isWhole()) focus.clearWindow();
	}
	const reset = () => zoom(periods.start, periods.end);
	const { buttons, onkeydown } = controls(
		(left, right) => zoom(from + left * (to - from), to + right * (to - from)),
		reset,
	);

	reset();
	return el(
		"div",
		{ onkeydown },
		toolbar(...buttons, status),
		el(
			"div",
			{ class: "grid" },
			charts.map((chart) => chart.element),
		),
		hint(
			"Drag across a chart to pick a window, or click to pick a moment: the code, the mappings ",
			"and the files follow. Double-click to reset. Keys: + − ← → Esc.",
		),
	);
}
