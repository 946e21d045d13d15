import type { PutItemInput, QueryInput } from '@aws-sdk/client-dynamodb';
import type { ListOptions, ScanOptions } from '../../ports/table.js';
import { toKey } from './items.js';
import { ATTRIBUTES, INDEX_NAME } from './layout.js';

type Condition = Pick<PutItemInput, 'ConditionExpression' | 'ExpressionAttributeValues'>;
export type Query = Omit<QueryInput, 'TableName'>;

// The SDK sends a write again when its reply is lost, and the second then meets the effect of the first:
//
//   put rev B over A ──► stored ──✗ reply lost
//   put rev B over A ──► finds B, its own ──► succeeds
//
// Allowing for that in the condition needs no second read, and no old item in the error.
const ABSENT = `attribute_not_exists(${ATTRIBUTES.rev})`;
const AS_READ = `${ATTRIBUTES.rev} = :over`;
const ALREADY_OURS = `${ATTRIBUTES.rev} = :own`;

export function putCondition(own: string, over: string | null): Condition {
  return {
    ConditionExpression: `${over === null ? ABSENT : AS_READ} OR ${ALREADY_OURS}`,
    ExpressionAttributeValues: { ':own': { S: own }, ...(over !== null && { ':over': { S: over } }) },
  };
}

export function deleteCondition(over: string): Condition {
  return { ConditionExpression: `${AS_READ} OR ${ABSENT}`, ExpressionAttributeValues: { ':over': { S: over } } };
}

/** Gives nothing if no row can match. */
export function scanQuery(pk: string, { prefix = '', after, descending = false }: ScanOptions): Query | undefined {
  const query: Query = {
    KeyConditionExpression: `${ATTRIBUTES.pk} = :pk${prefix && ` AND begins_with(${ATTRIBUTES.sk}, :prefix)`}`,
    ExpressionAttributeValues: { ':pk': { S: pk }, ...(prefix && { ':prefix': { S: prefix } }) },
    ScanIndexForward: !descending,
    ConsistentRead: true,
  };
  if (after === undefined) return query;
  if (after !== '' && after.startsWith(prefix)) return { ...query, ExclusiveStartKey: toKey({ pk, sk: after }) };
  // DynamoDB refuses a start outside the prefix. Such a start lies before all of its rows, or after them all.
  const liesAbove = Buffer.compare(Buffer.from(after), Buffer.from(prefix)) > 0;
  return liesAbove === descending ? query : undefined;
}

/** Gives nothing if no entry can match. */
export function listQuery(list: string, { before }: ListOptions): Query | undefined {
  if (before === '') return undefined;
  return {
    IndexName: INDEX_NAME,
    KeyConditionExpression: `${ATTRIBUTES.list} = :list${before ? ` AND ${ATTRIBUTES.order} < :before` : ''}`,
    ExpressionAttributeValues: { ':list': { S: list }, ...(before && { ':before': { S: before } }) },
  };
}
