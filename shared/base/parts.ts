// A long sequence that is read a part at a time, and can be taken up again after any part.

import { firstOf } from './collections.js';

/** Gives the parts from a position on. The first position is 0, and each part names the position after it. */
export type Parts<Items> = (from: number) => AsyncIterable<{ items: Items; next: number }>;

export function mapParts<From, To>(parts: Parts<From>, change: (items: From) => To): Parts<To> {
  return async function* (from) {
    for await (const { items, next } of parts(from)) yield { items: change(items), next };
  };
}

export function onePart<Items>(make: () => Items | Promise<Items>): Parts<Items> {
  return async function* (from) {
    if (from === 0) yield { items: await make(), next: 1 };
  };
}

export async function* itemsOf<Item>(parts: Parts<Iterable<Item>>): AsyncIterable<Item> {
  for await (const { items } of parts(0)) yield* items;
}

/** Deals items to new parts, so that those with one key are in one part, in their old order. `name` tells calls apart. */
export type Regroup = <Item>(
  name: string,
  parts: Parts<Item[]>,
  keyOf: (item: Item) => string,
) => Promise<Parts<Item[]>>;

export const regroupInMemory: Regroup = async (_name, parts) => onePart(() => firstOf(itemsOf(parts), Infinity));
