// Light and dark. Style sheets follow by themselves; what is drawn on a canvas must listen.

import { button } from "./dom.js";

const root = document.documentElement;

/** @param {boolean} dark */
function setDark(dark) {
	root.dataset.theme = dark ? "dark" : "light";
	root.dispatchEvent(new Event("themechange"));
}

/** Follows the system's choice, and returns a button that overrides it. */
export function themeButton() {
	const system = matchMedia("(prefers-color-scheme: dark)");
	system.addEventListener("change", () => setDark(system.matches));
	// The choice is kept with the tab's history entry, which a page from a file may always write.
	setDark(history.state?.dark ?? system.matches);
	const toggle = () => {
		setDark(root.dataset.theme !== "dark");
		history.replaceState({ dark: root.dataset.theme === "dark" }, "");
	};
	addEventListener("hashchange", () =>
		history.replaceState({ dark: root.dataset.theme === "dark" }, ""),
	);
	return button("Light / dark", toggle, { id: "theme" });
}

/** @param {() => void} redraw */
export function onThemeChange(redraw) {
	root.addEventListener("themechange", redraw);
}

/**
 * As #rrggbb.
 * @param {string} name of a colour in theme.css
 */
export function colour(name) {
	const value = getComputedStyle(root).getPropertyValue(`--${name}`).trim();
	return value.length === 4 ? value.replace(/\w/g, "$&$&") : value;
}

/** @type {Record<string, string>} */
export const CATEGORY_TONES = { anon: "blue", file: "orange", lib: "green", guard: "grey" };

/** For the series of a chart, in the order in which they are easiest to tell apart. */
export const SERIES_TONES = ["blue", "orange", "green", "pink", "sky", "red"];
