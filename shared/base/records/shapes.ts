// Records mostly have the same fields, so what depends only on an object's keys is worked out once for each list of them.
import { quoted } from './quoted.js';

export interface Shape {
  keys: string[];
  /** Each key as JSON, with its colon. */
  labels: string[];
  /** The keys' places, in the keys' UTF-16 order. Absent if they are in that order already. */
  order: number[] | undefined;
}

const MAX_SHAPES = 200;
/** Many kinds of object start with `id`, and optional fields multiply them. */
const MAX_WITH_ONE_FIRST_KEY = 16;
const MAX_SHAPE_CHARS = 5000;

const byFirstKey = new Map<string | undefined, Shape[]>();
let count = 0;

function areEqual(a: readonly string[], b: readonly string[]): boolean {
  if (a.length !== b.length) return false;
  for (let at = 1; at < a.length; at++) if (a[at] !== b[at]) return false;
  return true;
}

function remember(shape: Shape): void {
  if (count++ >= MAX_SHAPES) {
    byFirstKey.clear();
    count = 1;
  }
  const others = byFirstKey.get(shape.keys[0]) ?? [];
  byFirstKey.set(shape.keys[0], [shape, ...others.slice(0, MAX_WITH_ONE_FIRST_KEY - 1)]);
}

export function shapeOf(object: object): Shape {
  const keys = Object.keys(object);
  for (const known of byFirstKey.get(keys[0]) ?? []) if (areEqual(known.keys, keys)) return known;
  const order = keys.map((_, at) => at).sort((a, b) => ((keys[a] as string) < (keys[b] as string) ? -1 : 1));
  const shape = {
    keys,
    labels: keys.map((key) => `${quoted(key)}:`),
    order: order.every((place, at) => place === at) ? undefined : order,
  };
  if (keys.reduce((chars, key) => chars + key.length, 0) <= MAX_SHAPE_CHARS) remember(shape);
  return shape;
}
