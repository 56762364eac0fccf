// Keeps 48 MiB from one function, and then maps memory along many paths; see test_languages.py.

const { readSync, writeSync } = require("fs");

const kept = [];
let isWarm = false;
let next = 243;

function remember() {
	kept.push(Buffer.alloc(1 << 20, 1)); // planted
}

function here() {
	const frames = new Error().stack.filter((frame) => frame.getFileName() === __filename);
	const names = frames.map((at) => `${at.getFunctionName() ?? "<anonymous>"}:${at.getLineNumber()}`);
	writeSync(1, `${names.slice(1).join(" ")}\n`);
	return 1 << 20;
}

function visit(path) {
	if (path < 3) return isWarm ? kept.push(new ArrayBuffer(here())) : 0;
	if (path % 3 === 0) return 1 + first(Math.floor(path / 3));
	if (path % 3 === 1) return 2 + second(Math.floor(path / 3));
	return 3 + third(Math.floor(path / 3));
}

function first(path) {
	return visit(path) + 1;
}

function second(path) {
	return visit(path) + 2;
}

function third(path) {
	const own = path;
	return kept.length + visit(own) + (() => own).length;
}

function warm(times) {
	for (let i = 0; i < times; i++) visit(243 + (i % 243));
}

function main() {
	Error.stackTraceLimit = 100;
	Error.prepareStackTrace = (_, frames) => frames;
	writeSync(1, "ready\n");
	readSync(0, Buffer.alloc(1));
	for (let i = 0; i < 48; i++) remember();
	for (const warmings of [0, 300, 300000]) {
		isWarm = false;
		warm(warmings);
		isWarm = true;
		for (let path = 0; path < 40; path++) visit(next++);
	}
	writeSync(1, "done\n");
	readSync(0, Buffer.alloc(1));
}

main();
