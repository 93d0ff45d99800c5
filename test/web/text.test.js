// The page's pure logic, without a browser.
import assert from 'node:assert/strict';
import {spawnSync} from 'node:child_process';
import {test} from 'node:test';
import {PatternError, matchPattern, nameOfPattern, patternOfName} from '../../output/web/page/pattern.js';
import {fittedName, numbersText, parseNumbers, percentText, secondsText, shellQuoted, shellWords} from '../../output/web/page/text.js';

/** Seeded. Returns a function that picks one of its items. */
function picker(seed) {
  let state = seed;
  return (items) => items[(state = state * 48271 % 2147483647) % items.length];
}

test('patterns match as grep -E does', () => {
  const pick = picker(1);
  const atom = (depth) => (depth > 0 && pick([0, 0, 1]) ? `(${pattern(depth - 1)})` :
      pick(['a', 'b', 'c', '.', '[ab]', '[^a]', '[]a-c]', '\\(', '\\*', '[[:digit:]]', '\\w']));
  const sequence = (depth) => pick(['', '', '^']).repeat(Number(depth === 2)) +
      Array.from({length: pick([1, 2, 3])}, () => atom(depth) + pick(['', '', '', '*', '+', '?', '{2}', '{1,2}', '{2,}'])).join('') +
      pick(['', '', '$']).repeat(Number(depth === 2));
  const pattern = (depth) => Array.from({length: pick([1, 1, 2])}, () => sequence(depth)).join('|');
  const names = Array.from({length: 200}, () => Array.from({length: pick([1, 2, 3, 5, 8])}, () => pick([...'aabbc1(*]'])).join(''));
  for (let round = 0; round < 150; round++) {
    const text = pattern(2);
    const {stdout} = spawnSync('grep', ['-E', '-e', text], {input: names.join('\n'), encoding: 'utf8'});
    const found = matchPattern(text, names);
    assert.deepEqual(names.filter((_, index) => found[index]), stdout.split('\n').filter(Boolean), text);
  }
});

test('a pattern that would take long is answered or refused', () => {
  const pick = picker(2);
  assert.deepEqual([...matchPattern('^(a*)*(a|aa)+b', ['a'.repeat(100_000), 'aab'])], [0, 1]);
  const names = Array.from({length: 2000}, () => Array.from({length: 200}, () => pick([...'abb'])).join(''));
  for (const text of ['((a{99}){99}){99}', '(){999999999}', 'a.{60}c', 'a'.repeat(2000), '(a', '[a', '*a', 'a{3,1}', '(a)\\1', 'a\\']) {
    assert.throws(() => matchPattern(text, names), PatternError, text);
  }
});

test('a name’s pattern matches only that name', () => {
  for (const name of ['operator*(A const&)', 'a[3]::{lambda()#1}', 'x\\y|z$', '^']) {
    assert.equal(nameOfPattern(patternOfName(name)), name);
    assert.deepEqual([...matchPattern(`(${patternOfName(name)})`, [name, `${name}2`])], [1, 0]);
  }
  assert.equal(nameOfPattern('^a.*$'), null);
});

test('a shortened name keeps what the code is called', () => {
  const lambda = 'advect(Field&, std::vector<double> const&)::{lambda(int)#1}::operator()(int) const';
  assert.equal(fittedName(lambda, 24), 'advect::{lambda#1}');
  assert.equal(fittedName(lambda, 12), '{lambda#1}');
  assert.equal(fittedName('LAMMPS_NS::PairLJCut::compute(int, int)', 20), 'PairLJCut::compute');
  assert.equal(fittedName('Grid<double, 3>::operator()(int, int) const', 20), 'Grid<…>::operator()');
  assert.equal(fittedName('std::operator<< <char>(std::ostream&, char)', 24), 'std::operator<< <…>(…)');
});

test('figures round as the terminal’s do', () => {
  assert.deepEqual([percentText(1, 16), percentText(3, 16), secondsText(1.125), secondsText(0.9996), secondsText(-0.25)],
                   ['6.2%', '18.8%', '1.12 s', '1.00 s', '-250 ms']);
});

test('lists and shell words come back as they went in', () => {
  assert.equal(numbersText([7, 0, 4, 5, 6, 5]), '0,4-7');
  assert.deepEqual([0, 1, 4, 7, 8].map(parseNumbers('0,4-7')), [true, false, true, true, false]);
  assert.deepEqual(['7-3', 'x', ',', '1-'].map(parseNumbers), [null, null, null, null]);
  const words = ['--focus', 'it\'s $(x) "y" \\', '', '0,4-7'];
  assert.deepEqual(shellWords(words.map(shellQuoted).join(' ')), words);
});
