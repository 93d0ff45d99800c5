// node check_speedscope.js FILE: checks it against speedscope's own schema, and prints its total.
import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';
import Ajv from 'ajv';

const read = (path) => JSON.parse(readFileSync(path, 'utf8'));
const schema = read(new URL('node_modules/speedscope/dist/release/file-format-schema.json', import.meta.url));
const file = read(process.argv[2]);
const ajv = new Ajv({strict: false});
assert(ajv.validate(schema, file), ajv.errorsText());
const [{samples, weights}] = file.profiles;
assert.equal(samples.length, weights.length);
assert(samples.flat().every((frame) => frame in file.shared.frames));
console.log(weights.reduce((sum, weight) => sum + weight, 0));
