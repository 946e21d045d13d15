// One worker's real request stack for a source, as the engine builds it.
import { onTestFinished } from 'vitest';
import { LOCAL_TUNING } from '../../../shared/engine/context/tuning.js';
import { createEngine } from '../../../shared/engine/worker/engine.js';
import { resolve } from '../../support/config.js';
import { embeddedStore } from '../../support/stores.js';

export async function workerFor(origin: string, settings: object, store = embeddedStore()) {
  const source = { type: 'api', request: { url: origin }, rate: 'unlimited', ...settings };
  const config = await resolve({ name: 'test', sources: { s: source } });
  const engine = createEngine({ store, worker: store.worker, config, tuning: LOCAL_TUNING, log: () => {} });
  onTestFinished(() => engine.close());
  const runtime = await engine.runtime('s');
  const worker = {
    redactor: config.redactor,
    runStartedAt: 1,
    send: (path = '/', request: object = {}) =>
      engine.network.sender({
        runtime,
        walk: 1,
        runStartedAt: worker.runStartedAt,
        priority: 'normal',
        signal: new AbortController().signal,
        isRetry: false,
        beforeRequest: async () => {},
        onRequest: () => {},
      })({ url: new URL(path, origin).href, method: 'GET', headers: {}, ...request }),
  };
  return worker;
}
