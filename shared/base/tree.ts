// A config as it was written: nested mappings and lists, with anything at the leaves.

export type Mapping = Record<string, unknown>;

export type KeyPath = readonly PropertyKey[];

export function isMapping(value: unknown): value is Mapping {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || prototype === Object.prototype;
}

export const mappingOf = (value: unknown): Mapping => (isMapping(value) ? value : {});

export function valueAt(tree: unknown, path: KeyPath): unknown {
  return path.reduce<unknown>(
    (node, key) => (typeof node === 'object' && node && Object.hasOwn(node, key) ? Reflect.get(node, key) : undefined),
    tree,
  );
}

/** A copy of the tree with each string replaced. Keys stay as they are. */
export function mapStrings(
  tree: unknown,
  replace: (text: string, path: KeyPath) => string,
  path: KeyPath = [],
): unknown {
  if (typeof tree === 'string') return replace(tree, path);
  if (Array.isArray(tree)) return tree.map((item, index) => mapStrings(item, replace, [...path, index]));
  if (!isMapping(tree)) return tree;
  return Object.fromEntries(
    Object.entries(tree).map(([key, value]) => [key, mapStrings(value, replace, [...path, key])]),
  );
}

/** As in `sources.shop.start[0]`. */
export function formatPath(path: KeyPath): string {
  const steps = path.map((key) =>
    typeof key === 'string' && /^[\w-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`,
  );
  return steps.join('').replace(/^\./, '');
}

/** True if one path leads through the other, or they are the same. */
export function overlap(a: KeyPath, b: KeyPath): boolean {
  return a.every((key, index) => index >= b.length || key === b[index]);
}

/** Also true of a tree that holds itself, as a YAML alias or a script can make it. */
export function isDeeperThan(tree: unknown, levels: number): boolean {
  if (!Array.isArray(tree) && !isMapping(tree)) return false;
  return levels === 0 || Object.values(tree).some((child) => isDeeperThan(child, levels - 1));
}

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
