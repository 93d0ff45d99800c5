import js from '@eslint/js';

export default [
  js.configs.recommended,
  {
    rules: {
      'eqeqeq': 'error',
      'no-shadow': 'error',
      'no-undef': 'off',  // tsc knows the browser's globals.
      'no-var': 'error',
      'prefer-const': 'error',
      // Names from programs must stay text.
      'no-restricted-properties': [
        'error', {property: 'innerHTML'}, {property: 'outerHTML'}, {property: 'insertAdjacentHTML'},
      ],
    },
  },
];
