// Shows every write and every request to the checks that it concerns, in the step in which it takes effect.
import type { Head } from '../../../shared/engine/rows/head.js';
import type { Task } from '../../../shared/engine/rows/task.js';
import type { RunSummary } from '../../../shared/engine/summary.js';
import type { Commit } from '../../../shared/output/shard-index.js';
import type { RowKey } from '../../../shared/ports/table.js';
import type { Origin } from '../origins/origin.js';
import type { WireWatch } from '../origins/wire.js';
import { Broken, type World } from '../world.js';
import { type OutputWatch, watchOutput } from './output.js';
import { watchRate } from './rate.js';
import { type RunWatch, watchRuns } from './runs.js';
import { type TaskWatch, watchTasks } from './tasks.js';

export interface Watched {
  origin: Origin;
  output: OutputWatch;
  runs: RunWatch;
  tasks: TaskWatch;
}

export interface Watch extends WireWatch {
  sources: Watched[];
  onRow(key: RowKey, value: unknown, old: unknown): void;
  onBlob(path: string, content: Buffer | undefined, old: Buffer | undefined): void;
}

export function watchPromises(world: World): Watch {
  const answeredAt: number[] = [];
  const sources = world.origins.map((origin): Watched => {
    const evidence = { answeredAt, walks: new Map() };
    const output = watchOutput(world, origin, evidence);
    const tasks = watchTasks(world);
    return { origin, output, tasks, runs: watchRuns(world, origin, { output, tasks }, evidence) };
  });
  const named = (name: string) => sources.find(({ origin }) => origin.name === name);

  return {
    sources,
    onRequest: watchRate(world),
    onAnswer: () => answeredAt.push(world.scheduler.now) - 1,
    onRecords: (worker, url, served) => named(url.split('/')[3])?.tasks.onRecords(worker, url, served),
    onRow({ pk, sk }, value, old) {
      world.trace?.(`    ${pk} ${sk} = ${JSON.stringify(value)}`);
      const [name, partition] = pk.split('#');
      const source = named(name);
      if (sk === 'head' || /^t\d/.test(partition)) for (const onMove of world.frozen) onMove();
      if (/^t\d/.test(partition)) source?.tasks.onTask(sk, value as Task, old as Task);
      else if (partition === 'commits' && old && (value as Commit).manifest)
        throw new Broken('nothing repeated', `commit ${Number(sk)} was made twice.`);
      else if (sk === 'head') source?.runs.onHead(value as Head);
      else if (sk.startsWith('number#')) source?.runs.onSummary(value as RunSummary);
    },
    onBlob(path, content, old) {
      world.trace?.(`    ${path} = ${path.endsWith('.gz') ? content?.length : JSON.stringify(content?.toString())}`);
      const [folder, name] = path.split('/');
      if (folder === 'data') named(name)?.output.onShard(path, content, old);
      else if (folder === 'staging' && content) named(name)?.tasks.onStaged(content);
    },
  };
}
