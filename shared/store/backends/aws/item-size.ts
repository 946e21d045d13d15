// The sizes that DynamoDB bills a row by.
import { writeUnits } from '../../meter/units.js';
import type { Listing, RowKey, StoredRow } from '../../ports/table.js';
import { ATTRIBUTES } from './layout.js';

/** DynamoDB keeps a number of ten digits in six bytes. */
const EXPIRY_BYTES = 6;

const attribute = (name: string, text: string): number => name.length + Buffer.byteLength(text);

/** The size of a row's entry in the index, or with no listing, of its key. */
export function entryBytes({ pk, sk }: RowKey, listing: Listing | undefined): number {
  const place = listing ? attribute(ATTRIBUTES.list, listing.list) + attribute(ATTRIBUTES.order, listing.order) : 0;
  return attribute(ATTRIBUTES.pk, pk) + attribute(ATTRIBUTES.sk, sk) + place;
}

export function itemBytes(row: StoredRow): number {
  return (
    entryBytes(row, row.listing) +
    attribute(ATTRIBUTES.rev, row.rev) +
    attribute(ATTRIBUTES.value, JSON.stringify(row.value)) +
    (row.expiresAt === undefined ? 0 : ATTRIBUTES.expires.length + EXPIRY_BYTES)
  );
}

/** Entering the index is one write, leaving it is one, and a move is both. */
export function indexUnits(key: RowKey, from: Listing | undefined, to: Listing | undefined): number {
  if (from?.list === to?.list && from?.order === to?.order) return 0;
  return [from, to].reduce((sum, listing) => sum + (listing ? writeUnits(entryBytes(key, listing)) : 0), 0);
}
