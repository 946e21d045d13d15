// Small helpers for lists, async iterables and plain objects.

/** Groups items into arrays of at most `size`. */
export async function* batchesOf<T>(items: Iterable<T> | AsyncIterable<T>, size: number): AsyncIterable<T[]> {
  let batch: T[] = [];
  for await (const item of items) {
    if (batch.push(item) < size) continue;
    yield batch;
    batch = [];
  }
  if (batch.length > 0) yield batch;
}

/** Everything in a paged result. */
export async function allOf<T>(pages: AsyncIterable<readonly T[]>): Promise<T[]> {
  const items: T[] = [];
  for await (const page of pages) for (const item of page) items.push(item);
  return items;
}

/** Up to `most` items from the start. The rest is not read. */
export async function firstOf<T>(items: AsyncIterable<T>, most: number): Promise<T[]> {
  const first: T[] = [];
  for await (const item of items) if (first.push(item) === most) break;
  return first;
}

/** A copy of an object with each value changed. */
export function mapValues<From, To>(
  mapping: Record<string, From>,
  change: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(mapping).map(([key, value]) => [key, change(value, key)]));
}

/**
 * The same as `{ ...object, ...fields }`, for code that runs for every page or record. When a spread is followed by a field
 * that it lacked, Node 20 gives each result a hidden class of its own, which slows every function that reads it.
 */
export function withFields<T extends object, const Fields extends object>(object: T, fields: Fields): With<T, Fields> {
  return Object.assign({}, object, fields) as object as With<T, Fields>;
}

type With<T, Fields> = T extends unknown
  ? Omit<T, keyof Fields> & { -readonly [Name in keyof Fields]: Fields[Name] }
  : never;

/** Adds each of `counts` to the count of the same name in `into`. */
export function addCounts(into: Record<string, number>, counts: Record<string, number> = {}): void {
  for (const [name, count] of Object.entries(counts)) if (count !== 0) into[name] = (into[name] ?? 0) + count;
}
