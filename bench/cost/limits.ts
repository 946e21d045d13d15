// What bounds a stack's speed besides latency: each function's share of a core, S3's bandwidth, and DynamoDB's partitions.

import { readManifest } from '../../shared/output/finish-commit.js';
import { tableKeys } from '../../shared/store/backends/table-keys.js';
import { MB_PER_VCPU } from '../../shared/store/meter/units.js';
import type { Store } from '../../shared/store/ports/store.js';
import type { Table } from '../../shared/store/ports/table.js';
import type { Scheduler } from '../../test/simulation/scheduler.js';

/** Milliseconds of a whole vCPU, as `cpu-probe.mjs` measures them. */
export interface CpuMs {
  /** For each row: to fetch and stage it, and all that sealing it takes besides its key. */
  fetchRow: number;
  sealRow: number;
  /** For each key: to read it in a batch, to write it, and to read its update in a manifest. */
  keyRead: number;
  keyWrite: number;
  manifestKey: number;
  /** For any other call to DynamoDB, and for one to S3 or SQS. */
  tableCall: number;
  otherCall: number;
  /** What a new process spends on starting, and on code that is not yet compiled. */
  warmUp: number;
}

/** Assumed, not measured: from a message's arrival to a warm function's start, and one S3 transfer's bytes a millisecond. */
export const ASSUMED_LIMITS = { invokeMs: 50, blobBytesPerMs: 50_000 };
/** AWS's limits for one partition, in units a millisecond. */
const PARTITION = { writes: 1, reads: 3 };

/** Something that does one piece of work at a time. The function that it gives waits for this piece's end. */
function oneAtATime(time: Scheduler): (ms: number) => Promise<void> {
  let freeAt = 0;
  return (ms) => {
    freeAt = Math.max(freeAt, time.now) + ms;
    return time.sleep(freeAt - time.now);
  };
}

/** Gives a function that puts one fetcher's store under the limits. The partitions are shared by all fetchers. */
export function stackLimits(time: Scheduler, cpuMs: CpuMs, memoryMb: number) {
  const partitions = new Map<string, (ms: number) => Promise<void>>();

  function admit(kind: keyof typeof PARTITION, pks: string[]): Promise<unknown> {
    const counts = new Map<string, number>();
    for (const pk of pks) counts.set(`${kind} ${pk}`, (counts.get(`${kind} ${pk}`) ?? 0) + 1);
    for (const name of counts.keys()) if (!partitions.has(name)) partitions.set(name, oneAtATime(time));
    return Promise.all([...counts].map(([name, units]) => partitions.get(name)?.(units / PARTITION[kind])));
  }

  return (store: Store) => {
    const { table, blobs, queue } = store;
    const core = oneAtATime(time);
    const compute = (ms: number): Promise<void> => core(ms * Math.max(1, MB_PER_VCPU / memoryMb));
    const call = <T>(ms: number, send: () => Promise<T>): Promise<T> => compute(ms).then(send);
    const transfer = (bytes: number): Promise<void> => time.sleep(bytes / ASSUMED_LIMITS.blobBytesPerMs);

    async function* listing<T>(ms: number, items: AsyncIterable<T>): AsyncIterable<T> {
      await compute(ms);
      yield* items;
    }

    /** The calls for many rows overlap, so the slowest of the CPU, the partitions and the latency decides. */
    const limitedTable: Table = {
      read: async (keys, options) => {
        await compute(cpuMs.tableCall);
        const limits = [
          compute(keys.length * cpuMs.keyRead),
          admit(
            'reads',
            keys.map(({ pk }) => pk),
          ),
        ];
        return (await Promise.all([table.read(keys, options), ...limits]))[0];
      },
      write: async (writes) => {
        await compute(cpuMs.tableCall);
        const pks = writes.map((write) => ('put' in write ? write.put : write.delete).pk);
        const limits = [compute(Math.max(0, writes.length - 1) * cpuMs.keyWrite), admit('writes', pks)];
        return (await Promise.all([table.write(writes), ...limits]))[0];
      },
      remove: (keys) => call(cpuMs.tableCall, () => table.remove(keys)),
      scan: (pk, options) => listing(cpuMs.tableCall, table.scan(pk, options)),
      list: (list, options) => listing(cpuMs.tableCall, table.list(list, options)),
    };

    const keys = tableKeys(limitedTable);
    const limited: Store = {
      ...store,
      table: limitedTable,
      // A commit reads each row's key once, so the rest of the row's CPU time is spent there.
      keys: { ...keys, get: (source, wanted) => call(wanted.length * cpuMs.sealRow, () => keys.get(source, wanted)) },
      blobs: {
        ...blobs,
        put: (path, content, options) =>
          call(cpuMs.otherCall, () => transfer(content.length).then(() => blobs.put(path, content, options))),
        async get(path) {
          const content = await call(cpuMs.otherCall, () => blobs.get(path));
          await transfer(content?.length ?? 0);
          if (content && path.startsWith('pending/')) {
            const manifest = await readManifest({ ...store, blobs: { ...blobs, get: async () => content } }, path);
            await compute((manifest?.keys.length ?? 0) * cpuMs.manifestKey);
          }
          return content;
        },
        copy: (from, to) => call(cpuMs.otherCall, () => blobs.copy(from, to)),
        remove: (paths) => call(cpuMs.otherCall, () => blobs.remove(paths)),
        list: (folder) => listing(cpuMs.otherCall, blobs.list(folder)),
      },
      queue: { ...queue, send: (messages) => call(cpuMs.otherCall, () => queue.send(messages)) },
    };
    return { store: limited, compute };
  };
}
