// Builds elements. A string always becomes a text node, so no name can turn into markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | EventListener | ((event: any) => void) | null>} [traits]
 *   attributes, and listeners under names such as onclick
 * @param {(Child | Child[])[]} children
 */
export function el(tag, traits = {}, ...children) {
	const element = document.createElement(tag);
	for (const [name, value] of Object.entries(traits)) {
		if (typeof value === "function") element.addEventListener(name.slice(2), value);
		else if (value !== null) element.setAttribute(name, String(value));
	}
	fill(element, ...children);
	return element;
}

/**
 * Replaces an element's children.
 * @param {Element} element
 * @param {(Child | Child[])[]} children
 */
export function fill(element, ...children) {
	element.replaceChildren();
	for (const child of children.flat()) if (child) element.append(child);
}

/**
 * @param {string} label
 * @param {() => void} action
 * @param {Record<string, string | number | null>} [traits]
 */
export function button(label, action, traits = {}) {
	return el("button", { type: "button", onclick: action, ...traits }, label);
}

/**
 * Buttons of which one is pressed, at first the first.
 * @template {{label: string}} Option
 * @param {string} purpose
 * @param {Option[]} options
 * @param {(option: Option) => void} choose
 */
export function switcher(purpose, options, choose) {
	const buttons = options.map((option, index) =>
		button(option.label, () => press(index), { "aria-pressed": String(index === 0) }),
	);
	/** @param {number} chosen */
	function press(chosen) {
		buttons.forEach((each, at) => each.setAttribute("aria-pressed", String(at === chosen)));
		choose(options[chosen]);
	}
	return el("div", { class: "switcher", role: "group", "aria-label": purpose }, buttons);
}

/**
 * @param {string} label
 * @param {(text: string) => void} search gets the text in lower case
 */
export function searchBox(label, search) {
	const input = el("input", { type: "search", placeholder: label, "aria-label": label });
	input.addEventListener("input", () => search(input.value.trim().toLowerCase()));
	return input;
}

/**
 * A keydown listener that runs the action under the key's name.
 * @param {Record<string, () => void>} actions
 */
export function keys(actions) {
	return (/** @type {KeyboardEvent} */ event) => {
		if (!(event.key in actions) || event.ctrlKey || event.metaKey || event.altKey) return;
		event.preventDefault();
		actions[event.key]();
	};
}

/** @param {string} tone the name of a colour in theme.css */
export function swatch(tone) {
	return el("span", { class: `swatch ${tone}` });
}

/** @param {(Child | Child[])[]} children */
export function hint(...children) {
	return el("p", { class: "hint" }, ...children);
}

/** @param {(Child | Child[])[]} children */
export function toolbar(...children) {
	return el("div", { class: "toolbar" }, ...children);
}

/**
 * Calls `draw` once the element has a width, and again whenever that changes.
 * @param {Element} element
 * @param {() => void} draw
 */
export function onWidth(element, draw) {
	let drawn = 0;
	const check = () => {
		if (!element.clientWidth || element.clientWidth === drawn) return;
		drawn = element.clientWidth;
		draw();
	};
	queueMicrotask(check); // by then the page has been put together
	new ResizeObserver(() => requestAnimationFrame(check)).observe(element);
}
