import type { KeyPath } from '../../shared/config/tree.js';

export interface Leaf {
  path: KeyPath;
  value: unknown;
}

/** Every value in a config that is not an object or a list. */
export function* leaves(value: unknown, path: KeyPath = []): Generator<Leaf> {
  if (typeof value !== 'object' || value === null) {
    yield { path, value };
    return;
  }
  for (const [key, child] of Object.entries(value))
    yield* leaves(child, [...path, Array.isArray(value) ? Number(key) : key]);
}
