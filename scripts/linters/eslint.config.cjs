const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  js.configs.recommended,
  {
    languageOptions: {ecmaVersion: 2020, sourceType: "script", globals: globals.browser},
    rules: {"eqeqeq": "error", "no-var": "error", "prefer-const": "error", "strict": ["error", "global"]},
  },
];
