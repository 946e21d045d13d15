// One run through the deployed bundle, against dynalite and fauxqs.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { bundleFunctions } from '../../dist/infra/bundle/functions.js';
import { requestRun } from '../../dist/shared/engine/runs/run-requests.js';
import { findRun } from '../../dist/shared/engine/state/run-history.js';
import { openAws } from '../../dist/shared/store/backends/aws/open.js';
import { scratch, serving } from '../speed/measure.mjs';

async function work(parts, store, container) {
  const { id } = await requestRun(store, 's', { kind: 'run' });
  const died = once(container, 'exit').then(() => [{ failed: true }]);
  const cpuMs = { lane: 0, keep: 0 };
  let megabytes = 0;
  for (;;) {
    const [message] = await store.queue.receive({ max: 1, hideForMs: 600_000 });
    if (message) {
      container.send(parts.sqsEvent([message.body]));
      const [result] = await Promise.race([once(container, 'message'), died]);
      if (result.failed) throw new Error(`The fetcher failed on ${message.body}`);
      cpuMs[JSON.parse(message.body).type === 'lane' ? 'lane' : 'keep'] += result.cpuMs;
      megabytes = Math.max(megabytes, result.rss / 2 ** 20);
      await store.queue.remove([message.receipt]);
    }
    const summary = await findRun(store, 's', id);
    if (summary.status !== 'open') return { summary, cpuMs, megabytes };
  }
}

/** Points this process's environment at new emulators, and gives `use` a stack's resources there. */
export async function withEmulators(parts, use) {
  const emulators = [await parts.startDynalite(), await parts.startFauxqs()];
  Object.assign(process.env, parts.awsEnvironment({ dynamodb: emulators[0].url, others: emulators[1].url }));
  try {
    return await use(await parts.createAwsResources());
  } finally {
    await Promise.all(emulators.map(({ stop }) => stop()));
  }
}

/** Gives the summary, the handler's CPU time by type of message, and its largest resident size between messages. */
export function runOnEmulators(parts, { sourceAt, handle }) {
  return withEmulators(parts, (location) => {
    const store = openAws(location);
    return serving(handle, async (url) => {
      const [folder, raw] = [scratch(), { name: 'bench', sources: { s: sourceAt(url) } }];
      const file = join(folder, 'weir.config.json');
      writeFileSync(file, JSON.stringify(raw));
      const { fetcher } = await bundleFunctions({ file, raw }, join(folder, 'out'));
      const container = fork(
        new URL('container.mjs', import.meta.url),
        [pathToFileURL(join(fetcher, 'index.mjs')).href],
        {
          env: { ...process.env, ...parts.functionEnvironment(location) },
          stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
        },
      );
      return work(parts, store, container).finally(() => container.kill());
    }).finally(() => store.close());
  });
}
