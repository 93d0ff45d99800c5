// POSIX extended regular expressions, as --focus takes them. The browser's own engine backtracks,
// so that a pattern such as (a*)*b would hang the page. This one is an automaton.

/**
 * @typedef {{kind: 'character', accepts: (character: string) => boolean} | {kind: 'start'|'end'} |
 *           {kind: 'sequence'|'choice', parts: Syntax[]} |
 *           {kind: 'repeat', part: Syntax, least: number, most: number}} Syntax
 * @typedef {{kind: 'character'|'start'|'end'|'fork'|'match', next: number[],
 *            accepts?: (character: string) => boolean}} Step
 * @typedef {{steps: number[], matched: boolean, matchesAtEnd: boolean, after: StepSet[]}} StepSet
 */

const MOST_PATTERN_LENGTH = 1000;
const MOST_PATTERN_STEPS = 5000;
const MOST_PATTERN_WORK = 1_000_000;

/** @type {Map<string, RegExp>} */
const CHARACTER_CLASSES = new Map(Object.entries({
  alpha: /\p{L}/u, digit: /\d/, alnum: /[\p{L}\d]/u, upper: /\p{Lu}/u, lower: /\p{Ll}/u, space: /\s/,
  blank: /[ \t]/, punct: /[!-/:-@[-`{-~]/, xdigit: /[\da-f]/i, print: /\P{C}/u, graph: /\S/,
}));

export class PatternError extends Error {}

/** @param {string} text */
export function escapedPattern(text) { return text.replace(/[.[()*+?{|^$\\]/g, '\\$&'); }

/** @param {string} name */
export function patternOfName(name) { return `^${escapedPattern(name)}$`; }

/**
 * @param {string} pattern
 * @returns {?string} The name, if patternOfName() made the pattern.
 */
export function nameOfPattern(pattern) {
  const name = pattern.slice(1, -1).replace(/\\(.)/g, '$1');
  return patternOfName(name) === pattern ? name : null;
}

class PatternParser {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
    this.at = 0;
  }

  /**
   * @param {boolean} inGroup
   * @returns {Syntax}
   */
  choice(inGroup) {
    /** @type {Syntax[][]} */
    const choices = [[]];
    while (this.at < this.text.length && !(inGroup && this.text[this.at] === ')')) {
      if (this.take(/\|/y)) choices.push([]);
      else choices[choices.length - 1].push(this.repeated(this.atom()));
    }
    return {kind: 'choice', parts: choices.map((parts) => ({kind: 'sequence', parts}))};
  }

  /** @param {RegExp} token Sticky. */
  take(token) {
    token.lastIndex = this.at;
    const found = token.exec(this.text);
    if (found) this.at = token.lastIndex;
    return found;
  }

  /** @param {Syntax} atom */
  repeated(atom) {
    let part = atom;
    for (let found; (found = this.take(/[*+?]|\{(?=[\d,])(\d*)(,(\d*))?\}/y));) {
      const [sign, first, comma, last] = found;
      const least = sign === '+' ? 1 : Number(first ?? 0);
      const most = sign === '?' ? 1 : first !== undefined && !comma ? least : Number(last || Infinity);
      if (most < least) throw new PatternError(`${sign} counts down`);
      part = {kind: 'repeat', part, least, most};
    }
    return part;
  }

  /** @returns {Syntax} */
  atom() {
    const first = this.text[this.at++];
    if ('*+?{'.includes(first)) throw new PatternError(`${first} repeats nothing; write \\${first} for the sign itself`);
    if (first === '^' || first === '$') return {kind: first === '^' ? 'start' : 'end'};
    if (first === '[') return this.bracket();
    if (first === '(') {
      const group = this.choice(true);
      if (!this.take(/\)/y)) throw new PatternError('a ( is not closed');
      return group;
    }
    if (first !== '\\') return {kind: 'character', accepts: (own) => first === '.' || own === first};
    const second = this.text[this.at++];
    if (second === undefined) throw new PatternError('it ends with a backslash');
    if ('123456789bB<>`\''.includes(second)) throw new PatternError(`this page does not know \\${second}`);
    const known = 'wWsS'.includes(second) ? new RegExp(`\\${second}`) : null;
    return {kind: 'character', accepts: (own) => known?.test(own) ?? own === second};
  }

  /** @returns {Syntax} */
  bracket() {
    const negated = this.take(/\^/y) !== null;
    /** @type {((character: string) => boolean)[]} */
    const tests = [];
    do {
      const found = this.take(/\[:(\w+):\]|([^])(?:-([^\]]))?/y);
      if (!found) throw new PatternError('a [ is not closed');
      const [, name, first, last = first] = found;
      const known = CHARACTER_CLASSES.get(name);
      if (name && !known) throw new PatternError(`there is no class [:${name}:]`);
      tests.push((own) => known?.test(own) ?? (first <= own && own <= last));
    } while (!this.take(/\]/y));
    return {kind: 'character', accepts: (own) => tests.some((test) => test(own)) !== negated};
  }
}

/** Follows all ways through a pattern at once, and remembers where each character leads. */
class Automaton {
  /** @param {string} pattern */
  constructor(pattern) {
    /** @type {Step[]} */
    this.steps = [{kind: 'match', next: []}];
    /** @type {Map<string, StepSet>} */
    this.known = new Map();
    this.work = 0;
    this.entry = this.compile(new PatternParser(pattern).choice(false), 0);
    this.first = this.setOf([this.entry], true);
  }

  /** @param {number} amount */
  spend(amount) {
    this.work += amount;
    if (this.work > MOST_PATTERN_WORK || this.steps.length > MOST_PATTERN_STEPS) {
      throw new PatternError('it is too complex for this page');
    }
  }

  /**
   * @param {Syntax} syntax
   * @param {number} next The step that follows it.
   * @returns {number} Its first step.
   */
  compile(syntax, next) {
    this.spend(1);
    const add = (/** @type {Step} */ step) => this.steps.push(step) - 1;
    switch (syntax.kind) {
      case 'sequence':
        return syntax.parts.reduceRight((rest, part) => this.compile(part, rest), next);
      case 'choice':
        return add({kind: 'fork', next: syntax.parts.map((part) => this.compile(part, next))});
      case 'repeat': {
        let rest = next;
        if (syntax.most === Infinity) {
          rest = add({kind: 'fork', next: [next]});
          this.steps[rest].next.push(this.compile(syntax.part, rest));
        }
        for (let turn = syntax.least; syntax.most < Infinity && turn < syntax.most; turn++) {
          rest = add({kind: 'fork', next: [next, this.compile(syntax.part, rest)]});
        }
        for (let turn = 0; turn < syntax.least; turn++) rest = this.compile(syntax.part, rest);
        return rest;
      }
      default:
        return add({...syntax, next: [next]});
    }
  }

  /**
   * @param {number[]} from
   * @param {string[]} passed The kinds of step that need no character here.
   */
  reachable(from, passed) {
    const reached = new Set(from);
    for (const index of reached) {
      if (passed.includes(this.steps[index].kind)) this.steps[index].next.forEach((next) => reached.add(next));
    }
    this.spend(reached.size);
    return [...reached];
  }

  /** @param {number[]} from */
  setOf(from, atStart = false) {
    const passed = atStart ? ['fork', 'start'] : ['fork'];
    const steps = this.reachable(from, passed).sort((a, b) => a - b);
    const key = `${atStart}${steps}`;
    const set = this.known.get(key) ?? {
      steps, matched: steps[0] === 0, matchesAtEnd: this.reachable(steps, [...passed, 'end']).includes(0), after: [],
    };
    this.known.set(key, set);
    return set;
  }

  /** @param {string} name */
  test(name) {
    let set = this.first;
    for (let at = 0; at < name.length && !set.matched; at++) {
      set = set.after[name.charCodeAt(at)] ??= this.follow(set, name[at]);
    }
    return set.matchesAtEnd;
  }

  /**
   * @param {StepSet} set
   * @param {string} character
   */
  follow(set, character) {
    this.spend(set.steps.length + 10);
    const taken = set.steps.map((index) => this.steps[index]).filter((step) => step.accepts?.(character));
    return this.setOf([this.entry, ...taken.map((step) => step.next[0])]);
  }
}

/**
 * As in the terminal, a name also matches itself. Throws PatternError.
 * @param {string} pattern
 * @param {string[]} names
 */
export function matchPattern(pattern, names) {
  const only = nameOfPattern(pattern);
  if (only !== null) return Uint8Array.from(names, (name) => Number(name === only));
  if (pattern.length > MOST_PATTERN_LENGTH) throw new PatternError(`it is longer than ${MOST_PATTERN_LENGTH} characters`);
  const automaton = new Automaton(pattern);
  return Uint8Array.from(names, (name) => Number(name === pattern || automaton.test(name)));
}
