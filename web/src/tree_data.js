// The trees that the treemap can show: physical memory, files down to symbols, and mappings.

import { addressSpaces, mappingLabel, pictureNear, processLabel } from "./address_data.js";
import { groupBy, sum } from "./data.js";
import { CATEGORY_TONES } from "./theme.js";
import { hex, time } from "./units.js";

/** @typedef {import("./data.js").Report} Report */
/** @typedef {import("./data.js").Row} Row */
/** @typedef {{name: string, bytes: number, tone: string, children: Branch[]}} Branch */
/** @typedef {{label: string, root: Branch, tables: string[], note: string}} Tree */

const NOTICEABLE_SHARE = 0.25;
const PSS = "Sizes are PSS: a shared page is divided among the processes that map it.";
/** @type {Record<string, string>} */
const KIND_TONES = { system: "pink", unknown: "grey", held: "sky" };
export const TONE_NAMES = new Map([
	["blue", "anonymous"],
	["orange", "file"],
	["green", "library"],
	["sky", "held by a descriptor"],
	["pink", "system"],
	["grey", "free, reserved or unknown"],
]);

/** @param {string} name of a mapping */
function toneOfName(name) {
	if (!name.startsWith("/")) return CATEGORY_TONES.anon;
	return /\.so(\.\d+)*(\[\d+\])?$/.test(name) ? CATEGORY_TONES.lib : CATEGORY_TONES.file;
}

/**
 * @param {string} name
 * @param {Branch[]} children
 * @returns {Branch}
 */
function branchOver(name, children, tone = "plain") {
	return { name, tone, children, bytes: sum(children, (child) => child.bytes) };
}

/** The sections and symbols of a snapshot's files. */
class Insides {
	/** @param {Report} report */
	constructor(report) {
		this.sections = groupBy(report.rows("sections"), (row) => `${row.pid}\0${row.file}`);
		this.symbols = groupBy(
			report.rows("symbols"),
			(row) => `${row.pid}\0${row.file}\0${row.section}`,
		);
	}

	/**
	 * @param {number | null} pid null for the sum over all processes
	 * @param {string} file
	 * @param {string} measure
	 * @returns {Branch[]}
	 */
	of(pid, file, measure) {
		const tone = toneOfName(file);
		/** @type {(row: Row, children: Branch[]) => Branch} */
		const branch = (row, children) => ({ name: row.name, bytes: row[measure], tone, children });
		return (this.sections.get(`${pid}\0${file}`) ?? []).map((section) => {
			const symbols = this.symbols.get(`${pid}\0${file}\0${section.name}`) ?? [];
			// Aliases share an address, and would fill their section twice.
			const distinct = [...groupBy(symbols, (symbol) => symbol.address).values()];
			return branch(
				section,
				distinct.map(([symbol]) => branch(symbol, [])),
			);
		});
	}
}

/** @param {Row} row of the tree table */
function toneOfNode(row) {
	if (row.kind === "mapping") return toneOfName(row.name);
	if (row.id === "processes") return "plain";
	return row.id === "free" ? "grey" : (KIND_TONES[row.kind] ?? "plain");
}

/**
 * All of memory, and the processes alone. Those come first if they would be lost in the whole.
 * @param {Report} report
 * @param {Insides} insides
 * @returns {Tree[]}
 */
function memoryTrees(report, insides) {
	/** @type {Map<string, Branch>} */
	const branches = new Map();
	for (const row of report.rows("tree")) {
		const file = row.name.replace(/\[\d+\]$/, "");
		const name = row.kind === "process" && row.pid ? `${row.name} (${row.pid})` : row.name;
		const children = row.kind === "mapping" ? insides.of(row.pid, file, "pss_bytes") : [];
		branches.set(row.id, { name, bytes: row.bytes, tone: toneOfNode(row), children });
	}
	/** @type {Branch[]} */
	const roots = [];
	for (const { id, parent } of report.rows("tree")) {
		const siblings = parent == null ? roots : branches.get(parent)?.children;
		siblings?.push(/** @type {Branch} */ (branches.get(id)));
	}

	const root = roots.length === 1 ? roots[0] : branchOver("all", roots);
	const processes = branches.get("processes") ?? branchOver("none", []);
	const trees = [
		{ label: "Physical memory", root, tables: ["tree"], note: PSS },
		{ label: "Processes", root: processes, tables: ["tree", "sections", "symbols"], note: PSS },
	];
	return processes.bytes < NOTICEABLE_SHARE * root.bytes ? trees.reverse() : trees;
}

/**
 * @param {Report} report
 * @param {Insides} insides
 * @param {string} measure
 */
function fileTree(report, insides, measure) {
	const sums = report.rows("files").filter((row) => row.pid == null);
	const files = [...groupBy(sums, (row) => row.name)].map(([name, rows]) => ({
		name,
		bytes: sum(rows, (row) => row[measure]),
		tone: toneOfName(name),
		children: insides.of(null, name, measure),
	}));
	return branchOver("all files", files);
}

/**
 * The mappings of each process that lived at that time, from its nearest picture.
 * @param {Report} report
 * @param {number} at
 */
function picturedMaps(report, at) {
	const ends = new Map(report.rows("summary").map((row) => [row.pid, row.exit_ns]));
	const living = addressSpaces(report).filter(
		({ pid, pictures }) => Number(pictures[0].time_ns) <= at && at <= (ends.get(pid) ?? at),
	);
	return living.map(({ label, pictures }) => ({
		label,
		vmas: pictures[pictureNear(pictures, at)].regions.map((region) => ({
			...region,
			name: region.vmas > 1 ? "[small VMAs, merged]" : region.name,
			start: hex(region.start),
			size_bytes: region.vm_bytes,
			resident_bytes: region.rss_bytes,
		})),
	}));
}

/**
 * The table of VMAs serves for the end, unless the page had no room for all of it.
 * @param {Report} report
 * @param {import("./focus.js").Focus} focus
 * @returns {{maps: {label: string, vmas: Row[]}[], tables: string[], note: string}}
 */
function mapsInFocus(report, focus) {
	const at = focus.moment()?.time_ns;
	const isEnd = at === focus.moments.at(-1)?.time_ns && !report.table("vmas")?.omitted;
	const pictured = isEnd || !report.table("pictures") ? [] : picturedMaps(report, at);
	if (pictured.length) return { maps: pictured, tables: [], note: `At about ${time(at)}.` };

	const maps = [...groupBy(report.rows("vmas"), (row) => row.pid)].map(([pid, vmas]) => ({
		label: processLabel(report, pid),
		vmas,
	}));
	return { maps, tables: ["vmas"], note: report.isTrace() ? "At the end." : "" };
}

/**
 * Processes, their mappings by name, and the VMAs of each name.
 * @param {{label: string, vmas: Row[]}[]} maps
 * @param {string} measure
 */
function mappingTree(maps, measure) {
	/** @type {(vma: Row, name: string) => Branch} */
	const leaf = (vma, name) => ({
		name,
		bytes: vma[measure],
		tone: CATEGORY_TONES[vma.category],
		children: [],
	});
	/** @type {(entry: [string, Row[]]) => Branch} */
	const mapping = ([name, vmas]) => {
		if (vmas.length === 1) return leaf(vmas[0], name);
		const parts = vmas.map((vma) => leaf(vma, `${vma.perms} ${vma.start}`));
		return branchOver(name, parts, parts.reduce((a, b) => (b.bytes > a.bytes ? b : a)).tone);
	};
	/** @param {any} vma */
	const nameOf = (vma) => (vma.guess ? `[${vma.guess.replace("_", " ")}?]` : mappingLabel(vma));
	const processes = maps.map(({ label, vmas }) =>
		branchOver(label, [...groupBy(vmas, nameOf)].map(mapping)),
	);
	return processes.length === 1 ? processes[0] : branchOver("all processes", processes);
}

/**
 * Those that have anything in them.
 * @param {Report} report
 * @param {import("./focus.js").Focus} focus
 * @returns {Tree[]}
 */
export function treesOf(report, focus) {
	const insides = new Insides(report);
	const { maps, ...source } = mapsInFocus(report, focus);
	/** @type {(label: string, measure: string, note: string) => Tree} */
	const ofFiles = (label, measure, note) => ({
		label,
		root: fileTree(report, insides, measure),
		tables: ["files", "sections", "symbols"],
		note,
	});
	const ofSnapshot = [
		...memoryTrees(report, insides),
		ofFiles("Files: effective resident", "effective_resident_bytes", PSS),
		ofFiles("Files: writable", "writable_bytes", ""),
	];
	const ofMappings = [
		{ label: "Resident", root: mappingTree(maps, "resident_bytes"), ...source },
		{ label: "Virtual", root: mappingTree(maps, "size_bytes"), ...source },
	];
	const trees = report.isTrace() ? [ofMappings, ofSnapshot] : [ofSnapshot, ofMappings];
	return trees.flat().filter((tree) => tree.root.bytes > 0);
}
