// For scripts/lint, which runs ESLint from the top of the repository.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["analyzer/**", "tests/browser/**"], languageOptions: { globals: globals.browser } },
  { ignores: ["analyzer/**"], languageOptions: { globals: globals.node } },
  {
    files: ["analyzer/**"],
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML", "write"].map((property) => ({
          property,
          message: "Names from a recording must stay text: build elements with dom.js.",
        })),
      ],
    },
  },
];
