// The address space of one process at a time, with a slider through its history.

import { AddressCanvas, opacityOf } from "./address_canvas.js";
import { addressSpaces, FULL_SHADE, mappingLabel, pictureNear } from "./address_data.js";
import { clamp, greatest, groupBy, sum } from "./data.js";
import { button, el, fill, hint, keys, onWidth, swatch, toolbar } from "./dom.js";
import { CATEGORY_TONES, onThemeChange } from "./theme.js";
import { bytes, counted, hex, percent, time } from "./units.js";

/** @typedef {import("./address_data.js").Picture} Picture */
/** @typedef {import("./address_data.js").Region} Region */

/** @param {Region[]} regions */
function sizesOf(regions) {
	const virtual = bytes(sum(regions, (region) => region.vm_bytes));
	if (regions[0].rss_bytes == null) return virtual;
	return `${bytes(sum(regions, (region) => region.rss_bytes))} resident of ${virtual}`;
}

/** @param {Picture} picture */
function describePicture({ time_ns, regions }) {
	const vmas = counted(
		sum(regions, (region) => region.vmas),
		"VMA",
	);
	return `${time_ns == null ? "" : `At ${time(time_ns)}: `}${sizesOf(regions)} in ${vmas}`;
}

/** @param {Region} region */
function describeRegion(region) {
	const { start, end, perms, vmas, vm_bytes, rss_bytes } = region;
	return [
		el("code", {}, `${hex(start)}–${hex(end)} ${perms}`),
		` ${sizesOf([region])}${rss_bytes == null ? "" : ` (${percent(rss_bytes / vm_bytes)})`} `,
		vmas > 1 && `in ${counted(vmas, "VMA")}, such as `,
		el("b", {}, mappingLabel(region)),
	];
}

/** @param {Region[]} regions */
function legendOf(regions) {
	const groups = groupBy(regions, (region) => (region.vmas > 1 ? "merged" : region.category));
	const merged = groups.get("merged");
	const entries = Object.entries(CATEGORY_TONES).flatMap(([category, tone]) => {
		const group = groups.get(category);
		return group
			? el("span", {}, swatch(tone), `${category} `, el("b", {}, sizesOf(group)))
			: [];
	});
	const ramp = [0, 1, 5, FULL_SHADE].map((shade) =>
		el("span", { class: "swatch blue joined", style: `opacity: ${opacityOf(shade)}` }),
	);
	const shading = regions[0].shades ? ["none ", ...ramp, " all resident"] : "residency unknown";
	return [
		...entries,
		merged && el("span", {}, "small VMAs, merged ", el("b", {}, sizesOf(merged))),
		el("span", { class: "hint" }, shading),
	];
}

class SpaceView {
	/** @param {Picture[]} pictures */
	constructor(pictures) {
		this.pictures = pictures;
		this.picture = pictures[pictures.length - 1];
		/** What the reader points at; it stays as time moves. */
		this.address = NaN;
		this.status = el("output", { id: "picture-status" });
		this.detail = el("output", { id: "region-detail", class: "detail" });
		this.legend = el("div", { class: "legend" });
		this.slider = el("input", {
			type: "range",
			max: pictures.length - 1,
			"aria-label": "Time",
			oninput: () => this.moveTo(this.slider.valueAsNumber),
		});
		const highest = greatest(pictures, (picture) => picture.rss_bytes);
		this.peak = pictures.findIndex((picture) => picture.rss_bytes === highest);
		this.columns = pictures.map(({ rss_bytes }) =>
			el("span", { style: `height: ${highest ? (100 * (rss_bytes ?? 0)) / highest : 0}%` }),
		);

		const canvas = this.makeCanvas();
		this.ribbon = new AddressCanvas(canvas, pictures);
		this.element = el("div", {}, this.timeControls(), canvas, this.detail, this.legend);
		onWidth(canvas, () => this.moveTo(pictures.indexOf(this.picture)));
	}

	/** @returns {HTMLCanvasElement} */
	makeCanvas() {
		/** @param {MouseEvent} event */
		const point = (event) => this.select(this.ribbon.addressUnder(event));
		return el("canvas", {
			tabindex: 0,
			role: "application",
			"aria-label": "The address space. The arrow keys step through its regions.",
			onmousemove: point,
			onclick: point,
			onkeydown: keys({
				ArrowLeft: () => this.step(-1),
				ArrowRight: () => this.step(1),
				Home: () => this.step(-Infinity),
				End: () => this.step(Infinity),
			}),
		});
	}

	timeControls() {
		if (this.pictures.length < 2) return toolbar(this.status);
		const chart = el("div", { class: "columns", "aria-hidden": "true" }, this.columns);
		return toolbar(
			el("div", { class: "slider" }, chart, this.slider),
			this.peak >= 0 && button("Fullest", () => this.moveTo(this.peak)),
			this.status,
		);
	}

	/** @param {number} at a time */
	goTo(at) {
		this.picture = this.pictures[pictureNear(this.pictures, at)];
		if (this.element.isConnected) this.moveTo(this.pictures.indexOf(this.picture));
	}

	/** @param {number} index */
	moveTo(index) {
		this.picture = this.pictures[index];
		this.slider.value = String(index);
		this.slider.setAttribute("aria-valuetext", time(this.picture.time_ns ?? 0));
		this.columns.forEach((column, at) => column.classList.toggle("current", at === index));
		fill(this.status, describePicture(this.picture));
		fill(this.legend, legendOf(this.picture.regions));
		this.draw();
	}

	selected() {
		const { address } = this;
		return this.picture.regions.find(({ start, end }) => start <= address && address < end);
	}

	/** @param {number} address */
	select(address) {
		const before = this.selected();
		this.address = address;
		if (this.selected() !== before) this.draw();
	}

	/** @param {number} distance in regions */
	step(distance) {
		const { regions } = this.picture;
		const current = regions.findLastIndex((region) => region.start <= this.address);
		this.select(regions[clamp(current + distance, 0, regions.length - 1)].start);
	}

	draw() {
		const region = this.selected();
		const advice = "Point at a region, or focus the picture and press ← →.";
		this.ribbon.draw(this.picture.regions, region);
		fill(this.detail, region ? describeRegion(region) : el("span", { class: "hint" }, advice));
	}
}

/**
 * @param {import("./data.js").Report} report
 * @param {import("./focus.js").Focus} focus
 */
export function addressSpaceSection(report, focus) {
	const spaces = addressSpaces(report);
	if (!spaces.length) return null;

	let view = new SpaceView(spaces[0].pictures);
	const card = el("div", { class: "card" }, view.element);
	const options = spaces.map(({ label }) => el("option", {}, label));
	const picker = el("select", { "aria-label": "Process" }, options);
	const isCut = report.table(report.table("pictures") ? "picture_regions" : "vmas")?.omitted;

	const follow = () => focus.moments.length && view.goTo(focus.moment().time_ns);

	picker.addEventListener("change", () => {
		view = new SpaceView(spaces[picker.selectedIndex].pictures);
		fill(card, view.element);
		follow();
	});
	focus.follow(follow);
	onThemeChange(() => view.draw());
	return el(
		"div",
		{},
		spaces.length > 1 && toolbar(picker),
		card,
		hint(
			"Addresses rise like lines of text. Widths are compressed, so small VMAs stay visible; ",
			"dotted stretches were never seen mapped.",
			Boolean(isCut) && " The page had no room for all of it; --top all keeps everything.",
		),
	);
}
