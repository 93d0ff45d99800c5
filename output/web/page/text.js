// Figures, names and command lines as text. Figures read as they do in the terminal.

/**
 * Like toFixed, but an exact tie goes to the even digit, as in C.
 * @param {number} value
 * @param {number} digits
 */
export function fixed(value, digits) {
  const scaled = Math.abs(value) * 10 ** digits;
  const isTie = Number.isInteger(value * 2 ** (digits + 1)) && scaled % 1 === 0.5;
  return (isTie ? Math.sign(value) * 2 * Math.round(scaled / 2) / 10 ** digits : value).toFixed(digits);
}

/** @param {number} value */
function threeDigits(value) {
  return fixed(value, Math.abs(value) < 9.995 ? 2 : Math.abs(value) < 99.95 ? 1 : 0);
}

/** @param {number} seconds */
export function secondsText(seconds) {
  const size = Math.abs(seconds);
  if (size < 0.5e-6) return '0';
  if (size < 0.9995e-3) return `${fixed(seconds * 1e6, 0)} µs`;
  if (size < 0.9995) return `${threeDigits(seconds * 1e3)} ms`;
  return size < 7200 ? `${threeDigits(seconds)} s` : `${threeDigits(seconds / 3600)} h`;
}

/** @param {number} count */
export function countText(count) {
  if (Math.abs(count) < 9999.5) return fixed(count, 0);
  let step = 1;
  while (step < 5 && Math.abs(count) / 1000 ** step >= 999.5) step++;
  return `${threeDigits(count / 1000 ** step)} ${' kMGTP'[step]}`;
}

/** @param {number} bytes */
export function bytesText(bytes) {
  if (bytes < 999.5) return `${fixed(bytes, 0)} B`;
  let step = 1;
  while (step < 5 && bytes / 1024 ** step >= 999.5) step++;
  return `${threeDigits(bytes / 1024 ** step)} ${' KMGTP'[step]}iB`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percentText(part, whole) { return `${fixed(whole ? 100 * part / whole : 0, 1)}%`; }

/**
 * @param {number} before
 * @param {number} after
 */
export function growthText(before, after) {
  if (before === 0) return after === 0 ? '0%' : 'new';
  if (after === 0) return 'gone';
  return `${after >= before ? '+' : ''}${fixed(100 * (after - before) / before, 0)}%`;
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function counted(number, noun, plural = `${noun}s`) {
  return `${number.toLocaleString('en')} ${number === 1 ? noun : plural}`;
}

/** @param {string} path */
export function baseName(path) { return path.slice(path.lastIndexOf('/') + 1); }

/**
 * Puts an ellipsis for what stands in brackets, unless they do not pair.
 * @param {string} name
 * @param {string} brackets The opening and the closing one.
 */
function collapsed(name, brackets) {
  let result = '';
  let depth = 0;
  let inside = '';
  for (const [token] of name.matchAll(/operator(?:\(\)|[<>=-]+)|->|[^]/g)) {
    if (token === brackets[1] && depth > 0 && --depth === 0) result += inside;
    if (depth === 0) result += token;
    inside = depth === 0 ? '' : '…';
    if (token === brackets[0]) depth++;
  }
  return depth === 0 ? result : name;
}

/**
 * Ever shorter forms of a name. All keep the innermost scope, which is what the code is called.
 * @param {string} name
 */
function* shorterNames(name) {
  let text = name.replaceAll('(anonymous namespace)::', '').replaceAll('__cxx11::', '');
  yield text;
  // Rust names start with the type: <T as Trait>::f.
  if (!text.startsWith('<')) yield text = collapsed(text, '<>');
  yield text = collapsed(text, '()');
  text = text.replace(/\}::operator\(\)(<…>)?\(…?\)( const)?/g, '}').replace(/(?<!operator)\(…?\)( const)?/g, '');
  const scopes = text.split('::');
  for (let count = Math.min(scopes.length, 4); count > 0; count--) yield scopes.slice(-count).join('::');
}

/**
 * @param {string} name
 * @param {number} room In characters.
 */
export function fittedName(name, room) {
  let text = name;
  if (text.length <= room) return text;
  for (text of shorterNames(name)) {
    if (text.length <= room) return text;
  }
  return `${text.slice(0, Math.max(room - 1, 0))}…`;
}

/** @param {string} word */
export function shellQuoted(word) {
  return /^[\w+./:,@%-]+$/.test(word) ? word : `'${word.replaceAll('\'', '\'\\\'\'')}'`;
}

/** @param {string} line Of words as shellQuoted() writes them. */
export function shellWords(line) {
  return [...line.matchAll(/(?:'[^']*'|\\'|[^\s'\\])+/g)].map(
      ([word]) => word.replace(/'([^']*)'|\\(')/g, '$1$2'));
}

/**
 * @param {string} text Such as "0,4-7".
 * @returns {?(number: number) => boolean} Null if the text is no such list.
 */
export function parseNumbers(text) {
  /** @type {number[][]} */
  const ranges = [];
  for (const piece of text.split(',').filter(Boolean)) {
    const [, first, last = first] = /^(\d{1,9})(?:-(\d{1,9}))?$/.exec(piece) ?? [];
    if (first === undefined || Number(last) < Number(first)) return null;
    ranges.push([Number(first), Number(last)]);
  }
  if (ranges.length === 0) return null;
  return (number) => ranges.some(([first, last]) => first <= number && number <= last);
}

/** @param {Iterable<number>} numbers */
export function numbersText(numbers) {
  /** @type {number[][]} */
  const ranges = [];
  for (const number of [...new Set(numbers)].sort((a, b) => a - b)) {
    const last = ranges.at(-1);
    if (last?.[1] === number - 1) last[1] = number;
    else ranges.push([number, number]);
  }
  return ranges.map(([first, last]) => (first === last ? `${first}` : `${first}-${last}`)).join(',');
}
