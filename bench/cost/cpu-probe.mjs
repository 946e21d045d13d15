// Seals an API's rows through the real AWS adapters, one step at a time, and reports the CPU time of each kind of work.
// It is a process of its own, so that the emulators' time is not counted.
import { resolveConfig } from '../../dist/shared/config/config.js';
import { AWS_TUNING } from '../../dist/shared/engine/context/tuning.js';
import { requestRun } from '../../dist/shared/engine/runs/run-requests.js';
import { findRun } from '../../dist/shared/engine/state/run-history.js';
import { createEngine } from '../../dist/shared/engine/worker/engine.js';
import { handleMessage } from '../../dist/shared/engine/worker/handle-message.js';
import { readManifest } from '../../dist/shared/output/finish-commit.js';
import { sealOnce } from '../../dist/shared/output/sealer.js';
import { lastCommit } from '../../dist/shared/output/shard-index.js';
import { meteredStore } from '../../dist/shared/store/backends/aws/metered-store.js';
import { openAws } from '../../dist/shared/store/backends/aws/open.js';
import { headKey } from '../../dist/shared/store/layout.js';

const SMALL_CALLS = 100;
const { location, source } = JSON.parse(process.argv[2]);
const aws = openAws(location);
const store = meteredStore(aws, () => {});

const cpuNow = () => Object.values(process.cpuUsage()).reduce((sum, micros) => sum + micros) / 1000;
let spent = {};

/** Counts the CPU time of `work` under `kind`, but for what is counted inside it. */
async function timed(kind, work) {
  const uncounted = () => Object.values(spent).reduce((rest, ms) => rest - ms, cpuNow());
  const before = uncounted();
  const result = await work();
  const ms = uncounted() - before;
  spent[kind] = (spent[kind] ?? 0) + ms;
  return result;
}

let manifestRead;
const keys = {
  ...store.keys,
  get: (...args) => timed('absentKeys', () => store.keys.get(...args)),
  async advance(name, rev, updates) {
    const { manifest } = (await lastCommit(store, name)).value;
    if (manifest !== manifestRead) await timed('manifestKey', () => readManifest(store, manifest));
    manifestRead = manifest;
    await timed('keyWrite', () => store.keys.advance(name, rev, updates));
    // Keys that exist cost more to read than new ones, so theirs is the figure that is used.
    await timed('keyRead', () =>
      store.keys.get(
        name,
        updates.map(([key]) => key),
      ),
    );
  },
};

const raw = { name: 'bench', sources: { cold: source, warm: source } };
const engine = createEngine({
  store,
  worker: { id: 'probe', isDead: () => false },
  config: await resolveConfig(raw, { file: 'weir.json', lookup: async () => undefined }),
  log: () => {},
  tuning: { ...AWS_TUNING, keysPerPart: undefined },
  seal: (job) => timed('sealRow', () => sealOnce({ ...store, keys }, job)),
});

async function run(name) {
  spent = {};
  const { id } = await requestRun(store, name, { kind: 'run' });
  for (;;) {
    const [message] = await store.queue.receive({ max: 1, hideForMs: 600_000 });
    if (message) {
      const kind = JSON.parse(message.body).type === 'lane' ? 'fetchRow' : 'keeping';
      await timed(kind, () => handleMessage(engine, message.body, new AbortController().signal));
      await store.queue.remove([message.receipt]);
    }
    const { status, rows } = await findRun(store, name, id);
    if (status === 'complete') return rows;
    if (status !== 'open') throw new Error(`The probe's run is ${status}.`);
  }
}

await run('cold');
const coldMs = cpuNow();
const rows = await run('warm');
const warmUp = Math.max(0, coldMs - (cpuNow() - coldMs));
for (let call = 0; call < SMALL_CALLS; call++) {
  await timed('tableCall', () => store.table.read([headKey('warm')]));
  await timed('otherCall', () => store.blobs.put('probe/small', Buffer.from('small')));
}
const each = (kinds, count) => Object.fromEntries(kinds.map((kind) => [kind, spent[kind] / count]));
console.log(
  JSON.stringify({
    ...each(['fetchRow', 'sealRow', 'keyRead', 'keyWrite', 'manifestKey'], rows),
    ...each(['tableCall', 'otherCall'], SMALL_CALLS),
    warmUp,
  }),
);
await engine.close();
aws.close();
