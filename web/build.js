// Usage: node web/build.js DIRECTORY
//
// Bundles src/ with its libraries, and writes the page as head.html and tail.html. vmbpf prints
// its tables between the two.

import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { argv } from "node:process";
import { fileURLToPath, URL } from "node:url";
import { buildSync } from "esbuild";

const LIBRARIES = ["uplot", "d3-hierarchy"];

/** @param {string} path relative to this file */
function locate(path) {
	return fileURLToPath(new URL(path, import.meta.url));
}

/** @param {string} entry */
function bundle(entry) {
	const { outputFiles } = buildSync({
		entryPoints: [locate(entry)],
		bundle: true,
		minify: true,
		target: ["chrome111", "firefox115", "safari16.4"],
		write: false,
	});
	return outputFiles[0].text;
}

/** Every copy of the page holds the libraries, so it holds their licences too. */
function licences() {
	return LIBRARIES.map(
		(name) => `${name}:\n${readFileSync(locate(`node_modules/${name}/LICENSE`), "utf8")}`,
	).join("\n");
}

const script = bundle("src/main.js");
/** @type {Record<string, string>} */
const parts = {
	script,
	script_hash: createHash("sha256").update(script).digest("base64"),
	style: bundle("src/style.css"),
	licences: licences(),
};
const halves = readFileSync(locate("src/page.html"), "utf8").split("{{data}}\n");

["head.html", "tail.html"].forEach((name, index) =>
	writeFileSync(
		join(argv[2], name),
		halves[index].replace(/\{\{(\w+)\}\}/g, (_, part) => parts[part]),
	),
);
