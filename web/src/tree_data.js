// The trees that the treemap can show: physical memory, files down to symbols, and mappings.

import { mappingLabel, processLabel } from "./address_data.js";
import { groupBy, sum } from "./data.js";
import { CATEGORY_TONES } from "./theme.js";

/** @typedef {import("./data.js").Report} Report */
/** @typedef {import("./data.js").Row} Row */
/** @typedef {{name: string, bytes: number, tone: string, children: Branch[]}} Branch */
/** @typedef {{label: string, root: Branch, tables: string[]}} Tree */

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
	return row.id === "free" ? "grey" : (KIND_TONES[row.kind] ?? "plain");
}

/**
 * @param {Report} report
 * @param {Insides} insides
 */
function memoryTree(report, insides) {
	/** @type {Map<string, Branch>} */
	const branches = new Map();
	for (const row of report.rows("tree")) {
		const file = row.name.replace(/\[\d+\]$/, "");
		const children = row.kind === "mapping" ? insides.of(row.pid, file, "pss_bytes") : [];
		branches.set(row.id, { name: row.name, bytes: row.bytes, tone: toneOfNode(row), children });
	}
	/** @type {Branch[]} */
	const roots = [];
	for (const { id, parent } of report.rows("tree")) {
		const siblings = parent == null ? roots : branches.get(parent)?.children;
		siblings?.push(/** @type {Branch} */ (branches.get(id)));
	}
	return roots.length === 1 ? roots[0] : branchOver("all", roots);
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
 * Processes, their mappings by name, and the VMAs of each name.
 * @param {Report} report
 * @param {string} measure
 */
function mappingTree(report, measure) {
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
		return branchOver(name, parts, parts[0].tone);
	};
	/** @param {any} vma */
	const nameOf = (vma) => (vma.guess ? `[${vma.guess.replace("_", " ")}?]` : mappingLabel(vma));
	const processes = [...groupBy(report.rows("vmas"), (row) => row.pid)].map(([pid, vmas]) =>
		branchOver(processLabel(report, pid), [...groupBy(vmas, nameOf)].map(mapping)),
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
	/** @type {(label: string, measure: string) => Tree} */
	const ofFiles = (label, measure) => ({
		label,
		root: fileTree(report, insides, measure),
		tables: ["files", "sections", "symbols"],
	});
	return [
		{ label: "Physical memory", root: memoryTree(report, insides), tables: ["tree"] },
		ofFiles("Files: effective resident", "effective_resident_bytes"),
		ofFiles("Files: writable", "writable_bytes"),
		{ label: "Resident", root: mappingTree(report, "resident_bytes"), tables: ["vmas"] },
		{ label: "Virtual", root: mappingTree(report, "size_bytes"), tables: ["vmas"] },
	].filter((tree) => tree.root.bytes > 0);
}
