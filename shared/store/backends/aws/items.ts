import type { AttributeValue } from '@aws-sdk/client-dynamodb';
import type { RowKey, StoredRow } from '../../ports/table.js';
import { ATTRIBUTES } from './layout.js';

export type Item = Record<string, AttributeValue>;

function text(item: Item, name: string): string {
  const value = item[name]?.S;
  if (value === undefined) throw new Error(`The table holds an item that Weir did not write: it lacks "${name}".`);
  return value;
}

export function toKey({ pk, sk }: RowKey): Item {
  return { [ATTRIBUTES.pk]: { S: pk }, [ATTRIBUTES.sk]: { S: sk } };
}

export function fromKey(item: Item): RowKey {
  return { pk: text(item, ATTRIBUTES.pk), sk: text(item, ATTRIBUTES.sk) };
}

/** The value stays JSON text, which spares it DynamoDB's rules on numbers, nesting and empty values. */
export function toItem(row: StoredRow, json: string): Item {
  const item = toKey(row);
  item[ATTRIBUTES.rev] = { S: row.rev };
  item[ATTRIBUTES.value] = { S: json };
  if (row.listing) {
    item[ATTRIBUTES.list] = { S: row.listing.list };
    item[ATTRIBUTES.order] = { S: row.listing.order };
  }
  if (row.expiresAt !== undefined) item[ATTRIBUTES.expires] = { N: String(Math.ceil(row.expiresAt / 1000)) };
  return item;
}

export function fromItem<T>(item: Item): StoredRow<T> {
  const row: StoredRow<T> = {
    ...fromKey(item),
    rev: text(item, ATTRIBUTES.rev),
    value: JSON.parse(text(item, ATTRIBUTES.value)),
  };
  if (item[ATTRIBUTES.list]) row.listing = { list: text(item, ATTRIBUTES.list), order: text(item, ATTRIBUTES.order) };
  const expires = item[ATTRIBUTES.expires]?.N;
  if (expires !== undefined) row.expiresAt = Number(expires) * 1000;
  return row;
}
