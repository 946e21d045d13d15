import {
  BatchGetItemCommand,
  BatchWriteItemCommand,
  DeleteItemCommand,
  type DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
  QueryCommand,
  type WriteRequest,
} from '@aws-sdk/client-dynamodb';
import type { ReadOptions, RowKey, ScanOptions, Table } from '../../ports/table.js';
import { type CheckedWrite, checkKey, checkWrites, keyId } from '../limits.js';
import { callsTo, inChunks, inParallel, sendUntilDone } from './calls.js';
import { deleteCondition, listQuery, putCondition, type Query, scanQuery } from './expressions.js';
import { nameOf } from './faults.js';
import { fromItem, fromKey, type Item, toItem, toKey } from './items.js';

const KEYS_PER_READ = 100;
const KEYS_PER_REMOVAL = 25;

/** Repeated keys are asked for once, since DynamoDB refuses a batch that has any. */
function distinctKeys(keys: readonly RowKey[]): Item[] {
  keys.forEach(checkKey);
  return [...new Map(keys.map((key) => [keyId(key), toKey(key)])).values()];
}

export function dynamoTable(client: DynamoDBClient, TableName: string): Table {
  const call = callsTo(`the DynamoDB table ${TableName}`);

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
        const Item = toItem(write.put, write.json);
        await client.send(new PutItemCommand({ TableName, Item, ...putCondition(write.put.rev, write.over) }));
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

    write: async (writes) => inParallel(checkWrites(writes), (write) => call(() => swap(write))),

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
