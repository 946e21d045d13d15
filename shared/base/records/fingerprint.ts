// Format v1: the first 128 bits of the SHA-256 of the record's JSON, with no white space, each object's keys in UTF-16
// order, numbers as they were written, and ignored fields left out. Stored fingerprints depend on every word of that.
import { hash } from 'node:crypto';
import { Failure } from '../failures.js';
import { ExactNumber, type JsonObject, type JsonValue, stringifyJson } from './json.js';
import { compilePath, type Step } from './path.js';
import { quoted } from './quoted.js';
import { shapeOf } from './shapes.js';

/** Under the limit for a document, so that a record can always be read back from inside one. */
const MAX_RECORD_NESTING = 200;

/** The places to leave out, as a tree. */
type Omitted = Map<Step, Omitted | 'all'>;

export interface WrittenRecord {
  /** The record as `stringifyJson` writes it. */
  json: string;
  hash: string;
}

/** Makes a record's text and its fingerprint in one pass, so that each value is written only once. */
export function recordWriter(ignore: readonly string[]): (record: JsonObject) => WrittenRecord {
  const paths = ignore.map(compilePath);
  const places = paths.flatMap(({ steps }) => (steps?.every((step) => typeof step === 'string') ? [steps] : []));
  const always = places.length === paths.length ? treeOf(places) : undefined;
  return (record) => {
    const omitted = always ?? treeOf(paths.flatMap((path) => path.locate(record)));
    const texts = textsOf(record, omitted.size > 0 ? omitted : undefined, 1);
    return { json: plainOf(texts), hash: `v1:${hash('sha256', sortedOf(texts)).slice(0, 32)}` };
  };
}

export function fingerprinter(ignore: readonly string[]): (record: JsonObject) => string {
  const write = recordWriter(ignore);
  return (record) => write(record).hash;
}

/** Equal for two values that differ only in the order of their keys. */
export function canonicalJson(value: JsonValue): string {
  return sortedOf(textsOf(value, undefined, 1));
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

/** A value's plain JSON, and the sorted JSON that its fingerprint is of. One string stands for both. */
type Texts = string | { plain: string; sorted: string };

const plainOf = (texts: Texts): string => (typeof texts === 'string' ? texts : texts.plain);
const sortedOf = (texts: Texts): string => (typeof texts === 'string' ? texts : texts.sorted);
const withItem = (list: string, item: string): string => (list === '' ? item : `${list},${item}`);

function textsOf(value: JsonValue | undefined, omitted: Omitted | undefined, depth: number): Texts {
  if (typeof value === 'string') return quoted(value);
  if (typeof value === 'number') return Number.isFinite(value) ? `${value}` : { plain: 'null', sorted: `${value}` };
  if (typeof value !== 'object' || value === null || value instanceof ExactNumber) return String(value ?? null);
  if (depth > MAX_RECORD_NESTING) {
    throw new Failure('fatal', `A record is nested deeper than the limit of ${MAX_RECORD_NESTING} levels.`);
  }
  return Array.isArray(value) ? listTexts(value, omitted, depth) : objectTexts(value, omitted, depth);
}

function listTexts(list: JsonValue[], omitted: Omitted | undefined, depth: number): Texts {
  let plain = '';
  let sorted: string | undefined;
  for (let index = 0; index < list.length; index++) {
    const inner = omitted?.get(index);
    const texts = inner === 'all' ? stringifyJson(list[index] ?? null) : textsOf(list[index], inner, depth + 1);
    if (inner === 'all') sorted ??= plain;
    else if (sorted !== undefined || typeof texts !== 'string') sorted = withItem(sorted ?? plain, sortedOf(texts));
    plain = withItem(plain, plainOf(texts));
  }
  return sorted === undefined ? `[${plain}]` : { plain: `[${plain}]`, sorted: `[${sorted}]` };
}

function objectTexts(object: JsonObject, omitted: Omitted | undefined, depth: number): Texts {
  const { keys, labels, order } = shapeOf(object);
  const values = Object.values(object);
  /** Each field's sorted text, with a gap for one that is left out. */
  const fields = new Array<string | undefined>(keys.length);
  let plain = '';
  let differs = order !== undefined;
  for (let at = 0; at < keys.length; at++) {
    const value = values[at];
    if (value === undefined) continue;
    const inner = omitted?.get(keys[at] as string);
    const texts = inner === 'all' ? stringifyJson(value) : textsOf(value, inner, depth + 1);
    const field = labels[at] + plainOf(texts);
    plain = withItem(plain, field);
    if (inner !== 'all') fields[at] = typeof texts === 'string' ? field : labels[at] + texts.sorted;
    differs ||= inner === 'all' || typeof texts !== 'string';
  }
  if (!differs) return `{${plain}}`;
  let sorted = '';
  for (let at = 0; at < keys.length; at++) {
    const field = fields[order?.[at] ?? at];
    if (field !== undefined) sorted = withItem(sorted, field);
  }
  return { plain: `{${plain}}`, sorted: `{${sorted}}` };
}

export const isFingerprint = (text: string): boolean => /^v1:[0-9a-f]{32}$/.test(text);
