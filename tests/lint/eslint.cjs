// ESLint's recommended rules, for all JavaScript. `make lint` runs it.
const js = require("@eslint/js");

const NODE = ["AbortController", "Buffer", "URL", "__dirname", "console", "process"];

module.exports = [
  js.configs.recommended,
  { rules: { "eqeqeq": "error", "prefer-const": "error" } },
  // tsc knows the browser's names, and finds any other that is not defined.
  { files: ["reconciler/console/**"], rules: { "no-undef": "off" } },
  {
    ignores: ["reconciler/console/**"],
    languageOptions: { globals: Object.fromEntries(NODE.map((name) => [name, "readonly"])) },
  },
  { files: ["tests/**"], languageOptions: { sourceType: "commonjs" } },
];
