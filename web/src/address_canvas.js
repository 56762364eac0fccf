// Draws an address space as a ribbon that wraps like text, from low addresses to high.

import { AddressAxis } from "./address_axis.js";
import { FULL_SHADE, mappingLabel } from "./address_data.js";
import { clamp, greatest } from "./data.js";
import { CATEGORY_TONES, colour } from "./theme.js";
import { baseName, bytes, hex } from "./units.js";

/** @typedef {import("./address_data.js").Region} Region */
/** @typedef {{x: number, y: number, width: number}} Box */

const [BAND, LINE, TOP] = [30, 52, 2];
const GUTTER = 112;
const NARROWEST_WITH_GUTTER = 600;
const REGIONS_PER_LINE = 30;
const LABEL_FONT = "11px system-ui, sans-serif";
const ADDRESS_FONT = "11px ui-monospace, monospace";

/**
 * How strongly a shade is painted. Even a little residency must stand out from none.
 * @param {number} shade
 */
export function opacityOf(shade) {
	return shade ? 0.3 + (0.7 * shade) / FULL_SHADE : 0.16;
}

/**
 * Neighbours of one file share a label.
 * @param {Region[]} regions
 */
function labelledRuns(regions) {
	/** @type {{start: number, end: number, size: number, name: string, label: string}[]} */
	const runs = [];
	for (const region of regions) {
		const { start, end, name, vm_bytes: size } = region;
		const last = runs.at(-1);
		const label = baseName(mappingLabel(region));
		if (last && name && last.name === name && last.end === start)
			Object.assign(last, { end, size: last.size + size });
		else runs.push({ start, end, size, name, label });
	}
	return runs;
}

export class AddressCanvas {
	/**
	 * @param {HTMLCanvasElement} canvas
	 * @param {import("./address_data.js").Picture[]} pictures all that it will be asked to draw
	 */
	constructor(canvas, pictures) {
		const most = greatest(pictures, (picture) => picture.regions.length);
		this.canvas = canvas;
		this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
		this.axis = new AddressAxis(pictures);
		this.lines = clamp(Math.ceil(most / REGIONS_PER_LINE) + 1, 2, 8);
		this.left = this.span = 0;
		canvas.style.height = `${this.lines * LINE}px`;
	}

	/**
	 * A range has a box on each line that it touches.
	 * @param {{start: number, end: number}} range
	 */
	boxes({ start, end }) {
		const from = this.axis.position(start) * this.lines;
		const to = Math.min(this.axis.position(end) * this.lines, this.lines);
		/** @type {Box[]} */
		const boxes = [];
		for (let line = Math.floor(from); line < to; line++) {
			const left = Math.max(from - line, 0);
			const width = (Math.min(to - line, 1) - left) * this.span;
			boxes.push({ x: this.left + left * this.span, y: TOP + line * LINE, width });
		}
		return boxes;
	}

	/** @param {MouseEvent} event */
	addressUnder({ offsetX, offsetY }) {
		const line = clamp(Math.floor(offsetY / LINE), 0, this.lines - 1);
		const along = clamp((offsetX - this.left) / this.span, 0, 1);
		return this.axis.address((line + along) / this.lines);
	}

	/**
	 * @param {Region[]} regions
	 * @param {Region | undefined} selected
	 */
	draw(regions, selected) {
		const { canvas, pen } = this;
		this.left = canvas.clientWidth >= NARROWEST_WITH_GUTTER ? GUTTER : 1;
		this.span = canvas.clientWidth - this.left - 1;
		canvas.width = canvas.clientWidth * devicePixelRatio;
		canvas.height = this.lines * LINE * devicePixelRatio;
		pen.scale(devicePixelRatio, devicePixelRatio);
		pen.textBaseline = "middle";

		this.drawTrack();
		this.drawRegions(regions);
		pen.fillStyle = colour("text");
		for (const run of labelledRuns(regions)) {
			const size = bytes(run.size);
			const short = run.name ? run.label : size;
			this.drawLabel(run, [`${run.label} ${size}`, short], BAND + 9);
		}
		pen.strokeStyle = colour("text");
		pen.lineWidth = 2;
		for (const { x, y, width } of selected ? this.boxes(selected) : [])
			pen.strokeRect(x, y, Math.max(width, 2), BAND);
	}

	/** What is the same at all times: the addresses, the line, and the breaks in it. */
	drawTrack() {
		const { pen } = this;
		pen.font = ADDRESS_FONT;
		for (let line = 0; line < this.lines; line++) {
			const y = TOP + line * LINE + BAND / 2;
			pen.fillStyle = colour("faint");
			if (this.left === GUTTER) pen.fillText(hex(this.axis.address(line / this.lines)), 0, y);
			pen.fillStyle = colour("line");
			pen.fillRect(this.left, y, this.span, 1);
		}
		pen.font = LABEL_FONT;
		pen.strokeStyle = pen.fillStyle = colour("faint");
		pen.setLineDash([2, 3]);
		for (const hole of this.axis.holes) {
			pen.beginPath();
			for (const { x, y, width } of this.boxes(hole)) {
				pen.clearRect(x, y, width, BAND);
				pen.moveTo(x, y + BAND / 2 + 0.5);
				pen.lineTo(x + width, y + BAND / 2 + 0.5);
			}
			pen.stroke();
			const size = bytes(hole.end - hole.start);
			this.drawLabel(hole, [`${size} hole`, size], BAND / 2 - 8);
		}
		pen.setLineDash([]);
	}

	/** @param {Region[]} regions */
	drawRegions(regions) {
		const { pen } = this;
		const paper = colour("card");
		const inks = new Map(
			Object.entries(CATEGORY_TONES).map(([of, tone]) => [of, colour(tone)]),
		);
		for (const region of regions) {
			const boxes = this.boxes(region);
			pen.fillStyle = paper;
			for (const { x, y, width } of boxes) pen.fillRect(x, y, width, BAND);
			pen.fillStyle = inks.get(region.category) ?? paper;
			this.drawShades(region);
			pen.fillStyle = paper;
			for (const { x, y, width } of boxes.slice(-1))
				if (width >= 3) pen.fillRect(Math.round(x + width) - 1, y, 1, BAND);
		}
	}

	/** @param {Region} region */
	drawShades({ start, end, shades }) {
		const digits = shades ?? String(FULL_SHADE - 3);
		const slice = (end - start) / digits.length;
		for (const { 0: run, index } of digits.matchAll(/(.)\1*/g)) {
			const from = start + index * slice;
			this.pen.globalAlpha = opacityOf(Number(run[0]));
			for (const box of this.boxes({ start: from, end: from + run.length * slice }))
				this.pen.fillRect(box.x, box.y, box.width, BAND);
		}
		this.pen.globalAlpha = 1;
	}

	/**
	 * Writes the first of `texts` that fits the range's widest box.
	 * @param {{start: number, end: number}} range
	 * @param {string[]} texts
	 * @param {number} below the top of the band
	 */
	drawLabel(range, texts, below) {
		const [box] = this.boxes(range).sort((a, b) => b.width - a.width);
		if (!box || box.width < 24) return;
		const text = texts.find((each) => this.pen.measureText(each).width <= box.width - 6);
		if (text) this.pen.fillText(text, box.x + 2, box.y + below);
	}
}
