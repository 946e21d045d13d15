// Rows as trees whose numbers keep their digits and whose fields keep their order. The browser's parser keeps neither.
export type Json = null | boolean | string | JsonNumber | Json[] | Map<string, Json>;

export class JsonNumber {
  constructor(readonly digits: string) {}
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

function untag(value: unknown): Json {
  if (typeof value === 'string') return value[0] === 'n' ? new JsonNumber(value.slice(1)) : value.slice(1);
  if (Array.isArray(value)) return value.map(untag);
  if (value === null || typeof value === 'boolean') return value;
  return new Map(Object.entries(value as object).map(([name, inner]) => [name.slice(1), untag(inner)]));
}

/** Each string and number passes through the browser's parser as a string, behind a letter that says which it was. */
export function readJson(text: string): Json {
  return untag(JSON.parse(text.replace(STRING_OR_NUMBER, (it) => (it[0] === '"' ? `"s${it.slice(1)}` : `"n${it}"`))));
}

/** With an `indent`, each member has a line of its own. */
export function writeJson(value: Json, indent?: string): string {
  if (value instanceof JsonNumber) return value.digits;
  if (value === null || typeof value !== 'object') return JSON.stringify(value);
  const inner = indent === undefined ? undefined : `${indent}  `;
  const members = Array.isArray(value)
    ? value.map((each) => writeJson(each, inner))
    : [...value].map(([name, each]) => `${JSON.stringify(name)}: ${writeJson(each, inner)}`);
  const [open, close] = Array.isArray(value) ? '[]' : '{}';
  if (inner === undefined || members.length === 0) return `${open}${members.join(', ')}${close}`;
  return `${open}\n${inner}${members.join(`,\n${inner}`)}\n${indent}${close}`;
}

export interface Row {
  seq: number;
  key: string;
  op: 'insert' | 'update' | 'delete';
  run: string;
  fetchedAt: string;
  fields: Map<string, Json>;
  /** The fields and `_weir`. */
  whole: Map<string, Json>;
}

export function readRow(line: string): Row {
  const whole = readJson(line) as Map<string, Json>;
  const { seq, key, op, run, fetchedAt } = JSON.parse(writeJson(whole.get('_weir') ?? null));
  const fields = new Map(whole);
  fields.delete('_weir');
  return { seq, key, op, run, fetchedAt, fields, whole };
}

export interface Change {
  path: string;
  before: Json | undefined;
  after: Json | undefined;
}

/** The places at which two values differ, as deep as both have the same shape. */
export function changesBetween(before: Json | undefined, after: Json | undefined, path = ''): Change[] {
  if (before instanceof Map && after instanceof Map) {
    return [...new Set([...after.keys(), ...before.keys()])].flatMap((name) =>
      changesBetween(before.get(name), after.get(name), path === '' ? name : `${path}.${name}`),
    );
  }
  if (Array.isArray(before) && Array.isArray(after)) {
    const longer = before.length > after.length ? before : after;
    return longer.flatMap((_, at) => changesBetween(before[at], after[at], `${path}[${at}]`));
  }
  const isSame = before !== undefined && after !== undefined && writeJson(before) === writeJson(after);
  return isSame ? [] : [{ path, before, after }];
}
