import { messageOf } from '../shared/base/errors.js';
import type { SecretLookup, SecretRef } from '../shared/base/secrets/references.js';
import { DEFAULT_MEMORY_MB } from '../shared/config/aws.js';
import { resolveConfig } from '../shared/config/config.js';
import type { ConfigFile } from '../shared/config/load.js';
import { AWS_TUNING } from '../shared/engine/context/tuning.js';
import { createEngine, type Engine } from '../shared/engine/worker/engine.js';
import { ENVIRONMENT } from '../shared/store/backends/aws/layout.js';
import { meteredStore } from '../shared/store/backends/aws/metered-store.js';
import { awsSecrets } from '../shared/store/backends/aws/secrets.js';
import { createMeter } from '../shared/store/meter/meter.js';
import type { Store } from '../shared/store/ports/store.js';
import { meteredLog, openOwnStore } from './environment.js';

type Deployed = Omit<ConfigFile, 'file'>;

interface Started {
  engine: Engine;
  secrets: Map<SecretRef, string | undefined>;
}

/** An on-demand process began with this invocation, so all its time so far is billed. */
const isOnDemand = (): boolean => process.env.AWS_LAMBDA_INITIALIZATION_TYPE === 'on-demand';

async function start(
  { raw, hookDigests }: Deployed,
  store: Store,
  lookup: SecretLookup,
  isCold: boolean,
): Promise<Started> {
  const secrets: Started['secrets'] = new Map();
  const noting: SecretLookup = async (ref) => secrets.set(ref, await lookup(ref)).get(ref);
  const config = await resolveConfig(raw, { file: 'the deployed config', lookup: noting, hookDigests });
  // One Lambda cannot see whether another lives.
  const worker = { id: store.random.token(), isDead: () => false };
  const memoryMb = Number(process.env.AWS_LAMBDA_FUNCTION_MEMORY_SIZE) || (config.aws.memory ?? DEFAULT_MEMORY_MB);
  const meter = createMeter(store.clock, memoryMb, isCold && isOnDemand() ? performance.now() : 0);
  const metered = { meter, store: meteredStore(store, meter.count), log: meteredLog(meter.count) };
  const renderer = process.env[ENVIRONMENT.renderer]
    ? (await import('./render-client.js')).deployedRenderer({ count: meter.count, log: metered.log })
    : undefined;
  return { engine: createEngine({ ...metered, renderer, worker, config, tuning: AWS_TUNING }), secrets };
}

async function hasRotated({ engine, secrets }: Started, lookup: SecretLookup): Promise<boolean> {
  try {
    return (await Promise.all([...secrets].map(async ([ref, value]) => (await lookup(ref)) !== value))).includes(true);
  } catch (error) {
    engine.log('warn', 'Going on with the secrets that were read earlier.', { error: messageOf(error) });
    return false;
  }
}

/** Keeps one engine, with its sockets and caches, from invocation to invocation until one of its secrets changes. */
export function warmEngine(deployed: Deployed): () => Promise<Engine> {
  const lookup = awsSecrets({ envPrefix: process.env[ENVIRONMENT.envPrefix] });
  let store: Store | undefined;
  let started: Started | undefined;

  return async () => {
    if (started && !(await hasRotated(started, lookup))) return started.engine;
    const outdated = started;
    started = undefined;
    await outdated?.engine.close();
    const isCold = store === undefined;
    store ??= openOwnStore();
    started = await start(deployed, store, lookup, isCold);
    return started.engine;
  };
}
