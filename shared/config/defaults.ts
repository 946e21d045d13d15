import { isMapping, type Mapping } from '../base/tree.js';

/** Mappings that replace their default whole, and are not merged with it. So does any mapping that has a `type`. */
const WHOLE = new Set(['by', 'json', 'proxies', 'initial', 'forEach']);

const lowerKeys = (mapping: Mapping): Mapping =>
  Object.fromEntries(Object.entries(mapping).map(([key, value]) => [key.toLowerCase(), value]));

function mergeValue(key: string, base: unknown, own: unknown): unknown {
  if (own === undefined) return base;
  if (!isMapping(own) || !isMapping(base) || WHOLE.has(key)) return own;
  if (key === 'headers') return withDefaults(lowerKeys(base), lowerKeys(own));
  return 'type' in own && key !== 'params' ? own : withDefaults(base, own);
}

/** Mappings merge key by key, anything else replaces the default, and `null` takes it away. */
export function withDefaults(defaults: Mapping, own: Mapping): Mapping {
  const base = new Map(Object.entries(defaults));
  const merged = new Map(base);
  for (const [key, value] of Object.entries(own)) {
    if (value === null && base.has(key)) merged.delete(key);
    else merged.set(key, mergeValue(key, base.get(key), value));
  }
  return Object.fromEntries(merged);
}
