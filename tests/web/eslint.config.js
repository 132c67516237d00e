import js from "@eslint/js";
import globals from "globals";

const MARKUP = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
    js.configs.recommended,
    {
        rules: {
            eqeqeq: "error",
            "max-lines": ["error", 400],
            "max-lines-per-function": ["error", 80],
            "no-eval": "error",
            "no-shadow": "error",
            "no-var": "error",
            "prefer-const": "error",
        },
    },
    {
        files: ["viewer/web/**"],
        rules: {
            "no-restricted-properties": [
                "error",
                ...MARKUP.map((property) => ({ property, message: "Names and source must stay text." })),
            ],
        },
    },
    // The model gets no browser globals, so that it runs in Node too.
    {
        files: ["viewer/web/**"],
        ignores: ["viewer/web/model/**"],
        languageOptions: { globals: globals.browser },
    },
    { files: ["viewer/web/model/**"], languageOptions: { globals: { URLSearchParams: "readonly" } } },
    { files: ["viewer/export/*.js"], languageOptions: { globals: globals.browser } },
    // Tests hand functions to the browser.
    { files: ["tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
