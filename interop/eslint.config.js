const js = require('@eslint/js');

module.exports = [
  js.configs.recommended,
  { languageOptions: { sourceType: 'commonjs', globals: { console: 'readonly', process: 'readonly' } } },
  {
    // The console is checked from the repository's root. tsc knows a browser's globals, and finds undefined names.
    files: ['cluster/webconsole/**/*.js'],
    languageOptions: { sourceType: 'module' },
    rules: { 'no-undef': 'off' },
  },
];
