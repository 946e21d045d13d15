// What must hold of a source once everything is at rest.

import { listShards } from '../../../shared/output/shard-index.js';
import { FOLDERS, folder, partition } from '../../../shared/store/layout.js';
import { startProcess } from '../fleet/process.js';
import { Broken, type World } from '../world.js';
import { recordPattern } from './orders.js';
import type { Watched } from './watch.js';

export async function audit(
  world: World,
  { origin: { name }, output, tasks, orders }: Watched,
  added: string[],
): Promise<void> {
  const { table, blobs } = world.memory;
  const lost = (what: string) => new Broken('nothing lost', `in the end, ${what}.`);
  for (const { url, state } of tasks.unfinished.values()) throw lost(`the task for ${url} is ${state}`);
  for (const url of added) if (!tasks.ended.has(url)) throw lost(`the added ${url} was not fetched`);
  for (const { path } of blobs.list(folder(name, 'staging'))) throw lost(`${path} is not sealed`);
  if (table.scan(partition(name, 'inbox')).length > 0) throw lost('the inbox is not empty');
  if (output.early.size > 0) throw lost(`row ${output.rows + 1} is missing`);

  let indexed = 0;
  for await (const { path, rows } of listShards(startProcess(world, 'audit').store, name)) {
    if (!blobs.get(path)) throw lost(`${path} is in the index only`);
    indexed += rows;
  }
  if (indexed !== output.held.size) throw lost(`the index has ${indexed} rows, and data/ has ${output.held.size}`);

  for (const key of orders.erasing) {
    for (const { path } of FOLDERS.flatMap((top) => blobs.list(folder(name, top))))
      if (recordPattern(key).test(`${blobs.get(path)}`))
        throw new Broken('nothing kept', `in the end, ${path} holds the erased ${key}.`);
  }
}
