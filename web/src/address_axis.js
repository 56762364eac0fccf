// Where each address lies in the picture. Large regions are squeezed and holes nearly vanish. One
// axis serves all the pictures of a process, so that nothing shifts as the slider moves.

import { floorIndex } from "./data.js";

const PAGE = 2 ** 12;
const GIB = 2 ** 30;
const SQUEEZE = 0.4;
const RESERVED_SHARE = 0.4;
/** As parts of the width of all that is mapped. */
const [SMALL_HOLE, WIDE_HOLE, ALL_HOLES] = [0.002, 0.014, 0.15];

/** @param {import("./address_data.js").Region} region */
function widthOf({ start, end, category }) {
	const size = end - start;
	const beyond = Math.max(0, Math.log2(size / GIB));
	const width = (Math.min(size, GIB) / PAGE) ** SQUEEZE * (1 + beyond / 4);
	return category === "guard" ? width * RESERVED_SHARE : width;
}

export class AddressAxis {
	/** @param {import("./address_data.js").Picture[]} pictures */
	constructor(pictures) {
		const regions = [...new Set(pictures.flatMap((picture) => picture.regions))];
		this.addresses = Float64Array.from(
			new Set(regions.flatMap(({ start, end }) => [start, end])),
		).sort();

		// A stretch gets the most room that any region ever over it asks for.
		const widths = new Float64Array(this.addresses.length - 1);
		for (const region of regions) {
			const density = widthOf(region) / (region.end - region.start);
			for (let at = this.indexOf(region.start); this.addresses[at] < region.end; at++)
				widths[at] = Math.max(widths[at], density * this.sizeOf(at));
		}

		/** Where nothing was ever mapped. */
		this.holes = this.makeRoomForHoles(widths);
		const total = widths.reduce((a, b) => a + b);
		/** Of each address, from 0 to 1. */
		this.positions = new Float64Array(this.addresses.length);
		widths.forEach(
			(width, at) => (this.positions[at + 1] = this.positions[at] + width / total),
		);
	}

	/** @param {Float64Array} widths 0 for a hole */
	makeRoomForHoles(widths) {
		const mapped = widths.reduce((a, b) => a + b);
		const holes = [...widths.keys()].filter((at) => !widths[at]);
		for (const at of holes) {
			const part = this.sizeOf(at) >= GIB ? WIDE_HOLE : SMALL_HOLE;
			widths[at] = mapped * Math.min(part, ALL_HOLES / holes.length);
		}
		return holes.map((at) => ({ start: this.addresses[at], end: this.addresses[at + 1] }));
	}

	/** @param {number} address */
	indexOf(address) {
		return Math.min(floorIndex(this.addresses, address), this.addresses.length - 2);
	}

	/** @param {number} index of a stretch */
	sizeOf(index) {
		return this.addresses[index + 1] - this.addresses[index];
	}

	/** @param {number} address */
	position(address) {
		const at = this.indexOf(address);
		const part = (address - this.addresses[at]) / this.sizeOf(at);
		return this.positions[at] + part * (this.positions[at + 1] - this.positions[at]);
	}

	/**
	 * The page at a position.
	 * @param {number} position
	 */
	address(position) {
		const at = Math.min(floorIndex(this.positions, position), this.addresses.length - 2);
		const part =
			(position - this.positions[at]) / (this.positions[at + 1] - this.positions[at]);
		return this.addresses[at] + Math.floor((part * this.sizeOf(at)) / PAGE) * PAGE;
	}
}
