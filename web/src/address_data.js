// The pictures of each address space: from the history view, or else the one that maps gives.

import { floorIndex, greatest, groupBy, sum } from "./data.js";

/** @typedef {import("./data.js").Report} Report */
/** @typedef {import("./data.js").Row} Row */
/**
 * One VMA, or several neighbours.
 * @typedef {object} Region
 * @property {number} start exact, as addresses are multiples of the page size
 * @property {number} end
 * @property {number} vmas
 * @property {number} vm_bytes
 * @property {number | null} rss_bytes
 * @property {string | null} shades a digit for each equal slice, from 0 to 9 (all resident)
 * @property {string} category
 * @property {string} perms
 * @property {string} name
 */
/** @typedef {{time_ns: number | null, rss_bytes: number | null, regions: Region[]}} Picture */
/** @typedef {{pid: number, label: string, pictures: Picture[]}} Space */

export const FULL_SHADE = 9;

/**
 * @param {Row} row
 * @returns {Region}
 */
function regionOf(row) {
	return /** @type {Region} */ ({ ...row, start: Number(row.start), end: Number(row.end) });
}

/**
 * @param {Row[]} rows the pictures of one process, newest first
 * @param {Row[]} regionRows
 * @returns {Space}
 */
function spaceFromHistory(rows, regionRows) {
	const ordered = [...rows].reverse();
	const times = ordered.map((row) => row.time_ns);
	/** @type {Picture[]} */
	const pictures = ordered.map(({ time_ns, rss_bytes }) => ({ time_ns, rss_bytes, regions: [] }));

	for (const row of regionRows) {
		const region = regionOf(row);
		for (let at = floorIndex(times, row.first_ns); times[at] <= row.last_ns; at++)
			pictures[at].regions.push(region);
	}
	for (const picture of pictures) picture.regions.sort((a, b) => a.start - b.start);
	return {
		pid: rows[0].pid,
		label: `${rows[0].comm} (${rows[0].pid})`,
		// One whose regions did not all fit into the page would mislead.
		pictures: pictures.filter((picture, at) => picture.regions.length === ordered[at].regions),
	};
}

/** @param {Row} vma */
function shadeOf({ resident_bytes, size_bytes }) {
	if (resident_bytes == null) return null;
	const part = resident_bytes / size_bytes;
	return String(part && Math.min(FULL_SHADE, 1 + Math.floor(part * (FULL_SHADE - 1))));
}

/**
 * @param {Report} report
 * @param {number} pid
 */
export function processLabel(report, pid) {
	const comm = report.rows("summary").find((row) => row.pid === pid)?.comm;
	return comm ? `${comm} (${pid})` : pid ? `pid ${pid}` : "process";
}

/**
 * @param {Report} report
 * @returns {Space[]}
 */
function spacesFromMaps(report) {
	return [...groupBy(report.rows("vmas"), (row) => row.pid)].map(([pid, vmas]) => {
		const regions = vmas.map((vma) => ({
			...regionOf(vma),
			vmas: 1,
			vm_bytes: vma.size_bytes,
			rss_bytes: vma.resident_bytes,
			shades: shadeOf(vma),
		}));
		const rss_bytes = regions[0].shades ? sum(regions, (region) => region.rss_bytes) : null;
		const picture = { time_ns: null, rss_bytes, regions };
		return { pid, label: processLabel(report, pid), pictures: [picture] };
	});
}

/**
 * The history is evenly spaced and can miss a short spike, so the peak has pictures of its own.
 * @param {Report} report
 * @param {Space[]} spaces
 */
function addPeak(report, spaces) {
	for (const [pid, rows] of groupBy(report.rows("moment_regions"), (row) => row.pid)) {
		const { time_ns, comm } = rows[0];
		const rss_bytes = sum(rows, (row) => row.rss_bytes);
		const space = spaces.find((each) => each.pid === pid) ?? {
			pid,
			label: `${comm} (${pid})`,
			pictures: [],
		};
		space.pictures = space.pictures.filter((picture) => picture.time_ns !== time_ns);
		space.pictures.push({ time_ns, rss_bytes, regions: rows.map(regionOf) });
		space.pictures.sort((a, b) => Number(a.time_ns) - Number(b.time_ns));
		if (!spaces.includes(space)) spaces.push(space);
	}
}

/**
 * The index of the picture that is nearest in time.
 * @param {Picture[]} pictures
 * @param {number} at
 */
export function pictureNear(pictures, at) {
	const distances = pictures.map(({ time_ns }) => Math.abs(Number(time_ns) - at));
	return distances.indexOf(Math.min(...distances));
}

/**
 * The largest first.
 * @param {Report} report
 */
export function addressSpaces(report) {
	const regions = groupBy(report.rows("picture_regions"), (row) => row.process);
	const recorded = [...groupBy(report.rows("pictures"), (row) => row.process)]
		.map(([process, rows]) => spaceFromHistory(rows, regions.get(process) ?? []))
		.filter((space) => space.pictures.length);
	if (recorded.length) addPeak(report, recorded);
	/** @param {Space} space */
	const peak = (space) => greatest(space.pictures, (picture) => picture.rss_bytes);
	return (recorded.length ? recorded : spacesFromMaps(report)).sort((a, b) => peak(b) - peak(a));
}

/** @param {{name: string, category: string}} mapping */
export function mappingLabel({ name, category }) {
	return name || (category === "guard" ? "[reserved]" : "[anonymous]");
}
