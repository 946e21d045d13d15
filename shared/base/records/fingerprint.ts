// Format v1: the first 128 bits of the SHA-256 of the record's JSON, with no white space, each object's keys in UTF-16
// order, numbers as they were written, and ignored fields left out. Stored fingerprints depend on every word of that.
import { hash } from 'node:crypto';
import { Failure } from '../failures.js';
import { ExactNumber, type JsonObject, type JsonValue } from './json.js';
import { compilePath, type Step } from './path.js';
import { quoted } from './quoted.js';

/** Under the limit for a document, so that a record can always be read back from inside one. */
const MAX_RECORD_NESTING = 200;

/** The places to leave out, as a tree. */
type Omitted = Map<Step, Omitted | 'all'>;

export function fingerprinter(ignore: readonly string[]): (record: JsonObject) => string {
  const paths = ignore.map(compilePath);
  const places = paths.flatMap(({ steps }) => (steps?.every((step) => typeof step === 'string') ? [steps] : []));
  const always = places.length === paths.length ? treeOf(places) : undefined;
  return (record) => {
    const omitted = always ?? treeOf(paths.flatMap((path) => path.locate(record)));
    return `v1:${hash('sha256', canonical(record, omitted, 1)).slice(0, 32)}`;
  };
}

/** Equal for two values that differ only in the order of their keys. */
export function canonicalJson(value: JsonValue): string {
  return canonical(value, undefined, 1);
}

function treeOf(places: readonly (readonly Step[])[]): Omitted {
  const root: Omitted = new Map();
  for (const steps of places) {
    let node: Omitted | 'all' = root;
    for (const [at, step] of steps.entries()) {
      if (node === 'all') break;
      const inner: Omitted | 'all' = at === steps.length - 1 ? 'all' : (node.get(step) ?? new Map());
      node.set(step, inner);
      node = inner;
    }
  }
  return root;
}

interface Shape {
  keys: string[];
  sorted: { key: string; label: string }[];
}

/** Records mostly have the same fields, so the sorted order of an object's keys is cached under its first key. */
const shapes = new Map<string | undefined, Shape>();
const MAX_SHAPES = 100;
const MAX_SHAPE_CHARS = 5000;

function sortedKeys(object: JsonObject): Shape['sorted'] {
  const keys = Object.keys(object);
  const known = shapes.get(keys[0]);
  if (known?.keys.length === keys.length && known.keys.every((key, i) => key === keys[i])) return known.sorted;
  const sorted = keys.toSorted().map((key) => ({ key, label: `${quoted(key)}:` }));
  if (shapes.size >= MAX_SHAPES) shapes.clear();
  if (keys.reduce((chars, key) => chars + key.length, 0) <= MAX_SHAPE_CHARS) shapes.set(keys[0], { keys, sorted });
  return sorted;
}

function canonical(value: JsonValue | undefined, omitted: Omitted | undefined, depth: number): string {
  if (typeof value === 'string') return quoted(value);
  if (typeof value !== 'object' || value === null || value instanceof ExactNumber) return String(value ?? null);
  if (depth > MAX_RECORD_NESTING) {
    throw new Failure('fatal', `A record is nested deeper than the limit of ${MAX_RECORD_NESTING} levels.`);
  }
  let text = '';
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) {
      const inner = omitted?.get(index);
      if (inner !== 'all') text += `${text && ','}${canonical(value[index], inner, depth + 1)}`;
    }
    return `[${text}]`;
  }
  for (const { key, label } of sortedKeys(value)) {
    const inner = omitted?.get(key);
    if (inner === 'all' || value[key] === undefined) continue;
    text += `${text && ','}${label}${canonical(value[key], inner, depth + 1)}`;
  }
  return `{${text}}`;
}

export const isFingerprint = (text: string): boolean => /^v1:[0-9a-f]{32}$/.test(text);
