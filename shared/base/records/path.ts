// Paths into JSON: `data.items`, `a[0].b`, `["@odata.nextLink"]`, or JSONPath (RFC 9535) when they start with `$`.
import { compile, JSONPathQuery, type JSONValue } from 'json-p3';
import { messageOf } from '../errors.js';
import { approximate, isJsonObject, type JsonValue } from './json.js';

/** A key, or an index that counts from the end if it is negative. */
export type Step = string | number;

export interface Path {
  readonly text: string;
  /** Present if the path names one place, whatever the value. */
  readonly steps?: readonly Step[] | undefined;
  /** The value at the path, or its first match. */
  get(value: JsonValue): JsonValue | undefined;
  /**
   * The value at a path that names one place, else the list of matches. It is `undefined` or `null` if the part before
   * the first wildcard is, so that a body of another shape does not pass for an empty list.
   */
  select(value: JsonValue): JsonValue | undefined;
  /** Where the matches are, with no negative index. */
  locate(value: JsonValue): Step[][];
}

const STEP = /(?:^|(?<=.)\.)([^.[\]]+)|\.?\[(?:(-?\d+)|("(?:[^"\\]|\\.)*")|'([^']*)')\]/y;

const STRING_OR_FRACTION = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|(?<![\w.-])0\.(\d+)(?:[eE]([+-]?\d+))?/g;

/** The library takes the zero of `0.5` for a leading one and refuses it, so such a number is given to it as `5e-1`. */
export function compileQuery(text: string): JSONPathQuery {
  return compile(
    text.replace(STRING_OR_FRACTION, (whole, fraction: string | undefined, exponent = '0') => {
      if (fraction === undefined) return whole;
      const digits = fraction.replace(/^0+/, '');
      return digits === '' ? '0' : `${digits}e${Number(exponent) - fraction.length}`;
    }),
  );
}

/** Throws an error that says what is wrong with a bad path. */
export function compilePath(text: string): Path {
  if (!text.startsWith('$')) return fixedPath(text, parseSteps(text));
  let query: JSONPathQuery;
  try {
    query = compileQuery(text);
  } catch (error) {
    throw new Error(`${JSON.stringify(text)} is not valid JSONPath: ${messageOf(error)}`);
  }
  const stem = stemOf(query);
  return stem.length === query.segments.length ? fixedPath(text, stem) : queryPath(text, query, stem);
}

/** A copy of `value` with `inner` at the path, and any objects on the way that it lacked. */
export function withValueAt(value: JsonValue | undefined, steps: readonly Step[], inner: JsonValue): JsonValue {
  const [step, ...rest] = steps;
  if (step === undefined) return inner;
  const changed = withValueAt(follow(value, [step]), rest, inner);
  if (typeof step === 'string') return { ...(isJsonObject(value) ? value : {}), [step]: changed };
  const list = Array.isArray(value) ? [...value] : [];
  list[step < 0 ? Math.max(0, list.length + step) : step] = changed;
  return list;
}

function parseSteps(text: string): Step[] {
  const steps: Step[] = [];
  STEP.lastIndex = 0;
  do {
    const at = STEP.lastIndex;
    const [found, name, index, quoted, singleQuoted] = STEP.exec(text) ?? [];
    if (found === undefined || name === '*') {
      throw new Error(
        `${JSON.stringify(text)} is not a path, from character ${at + 1} on: write it like data.items, a[0].b or ` +
          '["@odata.nextLink"], or start it with $ for JSONPath, as in $.items[*].id',
      );
    }
    steps.push(name ?? singleQuoted ?? (quoted === undefined ? Number(index) : JSON.parse(quoted)));
  } while (STEP.lastIndex < text.length);
  return steps;
}

/** The leading segments that each name one place. */
function stemOf({ environment, segments }: JSONPathQuery): Step[] {
  const stem: Step[] = [];
  for (const segment of segments) {
    if (!new JSONPathQuery(environment, [segment]).singularQuery()) break;
    const { name, index } = segment.selectors[0] as { name?: string; index?: number };
    stem.push(name ?? Number(index));
  }
  return stem;
}

function follow(value: JsonValue | undefined, steps: readonly Step[]): JsonValue | undefined {
  let here = value;
  for (const step of steps) {
    if (typeof step === 'number') here = Array.isArray(here) ? here.at(step) : undefined;
    else here = isJsonObject(here) && Object.hasOwn(here, step) ? here[step] : undefined;
  }
  return here;
}

function fixedPath(text: string, steps: readonly Step[]): Path {
  const get = (value: JsonValue): JsonValue | undefined => follow(value, steps);
  const fromStart = (value: JsonValue, step: Step, at: number): Step =>
    typeof step === 'number' && step < 0 ? (follow(value, steps.slice(0, at)) as JsonValue[]).length + step : step;
  return {
    text,
    steps,
    get,
    select: get,
    locate: (value) => (get(value) === undefined ? [] : [steps.map((step, at) => fromStart(value, step, at))]),
  };
}

function queryPath(text: string, query: JSONPathQuery, stem: readonly Step[]): Path {
  // The library would take an exact number for an object, so it searches a copy and the matches come from the original.
  // The search is lazy, because the library's eager one overflows the stack on a long list.
  const locate = (value: JsonValue): Step[][] =>
    Array.from(query.lazyQuery(approximate(value) as JSONValue), ({ location }) => location);
  const matches = (value: JsonValue): JsonValue[] => locate(value).map((steps) => follow(value, steps) ?? null);
  return {
    text,
    get: (value) => matches(value)[0],
    select: (value) => {
      const root = follow(value, stem);
      return root === undefined || root === null ? root : matches(value);
    },
    locate,
  };
}
