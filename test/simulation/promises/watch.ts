// Shows every write and every request to the checks that it concerns, in the step in which it takes effect.
import type { Lane } from '../../../shared/engine/frontier/lanes.js';
import type { Head } from '../../../shared/engine/state/head.js';
import type { RunSummary } from '../../../shared/engine/state/summary.js';
import type { Task } from '../../../shared/engine/state/task.js';
import type { Commit } from '../../../shared/output/shard-index.js';
import { folder } from '../../../shared/store/layout.js';
import type { RowKey } from '../../../shared/store/ports/table.js';
import type { Origin } from '../origins/origin.js';
import type { WireWatch } from '../origins/wire.js';
import { Broken, type World } from '../world.js';
import type { Orders } from './orders.js';
import { type OutputWatch, watchOutput } from './output.js';
import { watchRate } from './rate.js';
import { type RunWatch, watchRuns } from './runs.js';
import { type TaskWatch, watchTasks } from './tasks.js';

export interface Watched {
  origin: Origin;
  orders: Orders;
  output: OutputWatch;
  runs: RunWatch;
  tasks: TaskWatch;
}

export interface Watch extends WireWatch {
  sources: Watched[];
  onRow(key: RowKey, value: unknown, old: unknown, rev?: string): void;
  onBlob(path: string, content: Buffer | undefined, old: Buffer | undefined): void;
}

export function watchPromises(world: World): Watch {
  const answeredAt: number[] = [];
  function watchFromStart({ origin, orders, tasks }: Omit<Watched, 'output' | 'runs'>): Watched {
    const evidence = { answeredAt, walks: new Map(), orders };
    const output = watchOutput(world, origin, evidence);
    return { origin, orders, output, tasks, runs: watchRuns(world, origin, { output, tasks }, evidence) };
  }
  const sources = world.origins.map((origin) => {
    const orders = { wasReset: false, wasRekeyed: false, erasing: new Set<string>() };
    return watchFromStart({ origin, orders, tasks: watchTasks(world, orders) });
  });

  /** A reset takes the output and the runs out of sight. When it ends nothing of them is left, and the checks start over. */
  function onHead(source: Watched, head: Head, old: Head | undefined) {
    if (head.resetting || old?.resetting) Object.assign(source, watchFromStart(source));
    for (const name of old?.resetting && !head.resetting ? (['data', 'commits'] as const) : [])
      for (const { path } of world.memory.blobs.list(folder(source.origin.name, name)))
        throw new Broken('nothing kept', `${path} has outlived a reset.`);
    source.runs.onHead(head);
  }
  const named = (name: string) => sources.find(({ origin }) => origin.name === name);

  return {
    sources,
    onRequest: watchRate(world),
    onAnswer: () => answeredAt.push(world.scheduler.now) - 1,
    onReceived: (worker, url) => named(url.split('/')[3])?.tasks.onReceived(worker, url),
    onRecords: (worker, url, served) => named(url.split('/')[3])?.tasks.onRecords(worker, url, served),
    onLie: (worker, url) => named(url.split('/')[3])?.tasks.onLie(worker, url),
    onRow({ pk, sk }, value, old, rev = '') {
      world.trace?.(`    ${pk} ${sk} = ${JSON.stringify(value)}`);
      const [name, partition] = pk.split('#');
      const source = named(name);
      if (sk === 'head' || /^t\d/.test(partition)) for (const onMove of world.frozen) onMove();
      if (/^t\d/.test(partition)) {
        source?.tasks.onTask(sk, value as Task, old as Task, rev);
        source?.runs.onTask();
      } else if (partition === 'lanes') {
        source?.tasks.onLane(value as Lane, old as Lane);
      } else if (
        partition === 'commits' &&
        old &&
        (value as Commit)?.manifest !== undefined &&
        (value as Commit).manifest !== (old as Commit).manifest
      )
        throw new Broken('nothing repeated', `commit ${Number(sk)} was made twice.`);
      else if (sk === 'head' && source) onHead(source, value as Head, old as Head);
      else if (sk.startsWith('number#') && value) source?.runs.onSummary(value as RunSummary);
    },
    onBlob(path, content, old) {
      world.trace?.(`    ${path} = ${path.endsWith('.gz') ? content?.length : JSON.stringify(content?.toString())}`);
      const [top, name] = path.split('/');
      const source = named(name);
      if (top === 'data' && !source?.runs.head?.resetting) source?.output.onShard(path, content, old);
      else if (top === 'staging' && content)
        for (const check of source ? [source.tasks, source.output] : []) check.onStaged(content);
    },
  };
}
