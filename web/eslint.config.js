import js from "@eslint/js";

const MARKUP_SINKS = ["innerHTML", "outerHTML", "insertAdjacentHTML", "write", "srcdoc"];

export default [
	js.configs.recommended,
	{
		rules: {
			"no-undef": "off", // tsc checks this, and knows the browser's globals
			"no-shadow": "error",
			"no-var": "error",
			"prefer-const": "error",
			eqeqeq: ["error", "smart"],
			complexity: ["error", 14],
			"max-lines-per-function": ["error", 60],
			"no-restricted-properties": [
				"error",
				...MARKUP_SINKS.map((property) => ({
					property,
					message: "Names come from the traced process; build elements with dom.js.",
				})),
			],
		},
	},
];
