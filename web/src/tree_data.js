// The trees that the treemap can show: physical memory, files down to symbols, and mappings.

import { addressSpaces, mappingLabel, processLabel } from "./address_data.js";
import { groupBy, sum } from "./data.js";
import { CATEGORY_TONES } from "./theme.js";
import { hex } from "./units.js";

/** @typedef {import("./data.js").Report} Report */
/** @typedef {import("./data.js").Row} Row */
/** @typedef {{name: string, bytes: number, tone: string, children: Branch[]}} Branch */
/** @typedef {{label: string, root: Branch, tables: string[], note?: string}} Tree */

const NOTICEABLE_SHARE = 0.25;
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
		{ label: "Physical memory", root, tables: ["tree"] },
		{ label: "Processes", root: processes, tables: ["tree", "sections", "symbols"] },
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
 * If the page had no room for all VMAs, the last pictures serve, as their sums are whole.
 * @param {Report} report
 */
function picturesStandIn(report) {
	return Boolean(report.table("vmas")?.omitted && report.table("pictures"));
}

/**
 * The VMAs of each process at the end.
 * @param {Report} report
 * @returns {{label: string, vmas: Row[]}[]}
 */
function finalMaps(report) {
	if (!picturesStandIn(report))
		return [...groupBy(report.rows("vmas"), (row) => row.pid)].map(([pid, vmas]) => ({
			label: processLabel(report, pid),
			vmas,
		}));
	return addressSpaces(report).map(({ label, pictures }) => ({
		label,
		vmas: pictures[pictures.length - 1].regions.map((region) => ({
			...region,
			name: region.vmas > 1 ? "[small VMAs, merged]" : region.name,
			start: hex(region.start),
			size_bytes: region.vm_bytes,
			resident_bytes: region.rss_bytes,
		})),
	}));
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
 * @returns {Tree[]}
 */
export function treesOf(report) {
	const insides = new Insides(report);
	const maps = finalMaps(report);
	const source = picturesStandIn(report)
		? { tables: [], note: "From the last picture of each process, as there are so many VMAs." }
		: { tables: ["vmas"] };
	/** @type {(label: string, measure: string) => Tree} */
	const ofFiles = (label, measure) => ({
		label,
		root: fileTree(report, insides, measure),
		tables: ["files", "sections", "symbols"],
	});
	return [
		...memoryTrees(report, insides),
		ofFiles("Files: effective resident", "effective_resident_bytes"),
		ofFiles("Files: writable", "writable_bytes"),
		{ label: "Resident", root: mappingTree(maps, "resident_bytes"), ...source },
		{ label: "Virtual", root: mappingTree(maps, "size_bytes"), ...source },
	].filter((tree) => tree.root.bytes > 0);
}
