import {
  BatchGetItemCommand,
  BatchWriteItemCommand,
  DeleteItemCommand,
  type DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  type PutItemInput,
  QueryCommand,
  type WriteRequest,
} from '@aws-sdk/client-dynamodb';
import type { ReadOptions, RowKey, ScanOptions, Table } from '../../ports/table.js';
import { type CheckedWrite, checkKey, checkWrites, keyId } from '../limits.js';
import { callsTo, inChunks, inParallel, sendUntilDone } from './calls.js';
import { directPut } from './direct-put.js';
import { deleteCondition, listQuery, putCondition, type Query, scanQuery } from './expressions.js';
import { nameOf } from './faults.js';
import { fromItem, fromKey, type Item, toItem, toKey } from './items.js';

const KEYS_PER_READ = 100;
const KEYS_PER_REMOVAL = 25;
/** From this many writes on, their CPU time matters more than their latency. */
const MANY_WRITES = 50;

/** Repeated keys are asked for once, since DynamoDB refuses a batch that has any. */
function distinctKeys(keys: readonly RowKey[]): Item[] {
  keys.forEach(checkKey);
  return [...new Map(keys.map((key) => [keyId(key), toKey(key)])).values()];
}

export function dynamoTable(client: DynamoDBClient, TableName: string): Table {
  const call = callsTo(`the DynamoDB table ${TableName}`);
  const putDirectly = directPut(client);

  function putInput({ put, json, over }: Extract<CheckedWrite, { put: unknown }>): PutItemInput {
    const { ConditionExpression, ExpressionAttributeValues } = putCondition(put.rev, over);
    return { TableName, Item: toItem(put, json), ConditionExpression, ExpressionAttributeValues };
  }

  async function getItems(keys: Item[], ConsistentRead: boolean): Promise<Item[]> {
    if (keys.length === 1) {
      const { Item } = await client.send(new GetItemCommand({ TableName, Key: keys[0], ConsistentRead }));
      return Item ? [Item] : [];
    }
    const items: Item[] = [];
    await sendUntilDone(keys, async (Keys) => {
      const RequestItems = { [TableName]: { Keys, ConsistentRead } };
      const { Responses, UnprocessedKeys } = await client.send(new BatchGetItemCommand({ RequestItems }));
      items.push(...(Responses?.[TableName] ?? []));
      return UnprocessedKeys?.[TableName]?.Keys ?? [];
    });
    return items;
  }

  async function swap(write: CheckedWrite): Promise<boolean> {
    try {
      if ('put' in write) {
        await client.send(new PutItemCommand(putInput(write)));
      } else {
        const Key = toKey(write.delete);
        await client.send(new DeleteItemCommand({ TableName, Key, ...deleteCondition(write.over) }));
      }
      return true;
    } catch (error) {
      if (nameOf(error) === 'ConditionalCheckFailedException') return false;
      throw error;
    }
  }

  /** After one direct put has met a fault, such as throttling, the rest go through the SDK, which backs off. */
  function swapAll(writes: CheckedWrite[]): Promise<boolean[]> {
    let isDirect = writes.length >= MANY_WRITES;
    return inParallel(writes, (write) =>
      call(async () => {
        if (!isDirect || !('put' in write)) return swap(write);
        const isWritten = await putDirectly(putInput(write));
        if (isWritten === undefined) isDirect = false;
        return isWritten ?? swap(write);
      }),
    );
  }

  async function writeBatch(requests: WriteRequest[]): Promise<WriteRequest[]> {
    const reply = await client.send(new BatchWriteItemCommand({ RequestItems: { [TableName]: requests } }));
    return reply.UnprocessedItems?.[TableName] ?? [];
  }

  /** A page may be empty and still have more after it: only the lack of a last key ends a query. */
  async function* pages(first: Query | undefined, limit = Infinity): AsyncIterable<Item[]> {
    for (let query = first, left = limit; query && left > 0; ) {
      const command = new QueryCommand({ TableName, ...query, Limit: left < 2 ** 31 ? left : undefined });
      const { Items = [], LastEvaluatedKey } = await call(() => client.send(command));
      if (Items.length > 0) yield Items;
      left -= Items.length;
      query = LastEvaluatedKey && { ...query, ExclusiveStartKey: LastEvaluatedKey };
    }
  }

  return {
    async read<T>(keys: readonly RowKey[], { stale }: ReadOptions = {}) {
      const batches = inChunks(distinctKeys(keys), KEYS_PER_READ);
      const items = await inParallel(batches, (batch) => call(() => getItems(batch, !stale)));
      const found = new Map(items.flat().map((item) => [keyId(fromKey(item)), item]));
      return keys.map((key) => found.get(keyId(key))).map((item) => item && fromItem<T>(item));
    },

    write: async (writes) => swapAll(checkWrites(writes)),

    async remove(keys) {
      const requests = distinctKeys(keys).map((Key): WriteRequest => ({ DeleteRequest: { Key } }));
      await inParallel(inChunks(requests, KEYS_PER_REMOVAL), (batch) => call(() => sendUntilDone(batch, writeBatch)));
    },

    async *scan<T>(pk: string, options: ScanOptions = {}) {
      for await (const items of pages(scanQuery(pk, options), options.limit)) yield items.map(fromItem<T>);
    },

    async *list(list, options = {}) {
      for await (const items of pages(listQuery(list, options), options.limit)) yield items.map(fromKey);
    },
  };
}
