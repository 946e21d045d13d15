import { onTestFinished, vi } from 'vitest';
import type { Store } from '../../shared/store/ports/store.js';
import type { Endpoints } from '../support/emulators.js';
import { faultProxy } from '../support/fault-proxy.js';
import { awsStore, functionEnvironment } from '../support/stores.js';

/**
 * Points the functions at a fresh store. Their calls pass through the proxy, and those of the store that is given
 * back do not.
 */
export async function deploy(endpoints: Endpoints) {
  const { location } = await awsStore();
  const proxy = await faultProxy(endpoints);
  const store = await awsStore({ ...location, endpoint: (await faultProxy(endpoints)).url });
  const variables = {
    ...functionEnvironment(location),
    AWS_ENDPOINT_URL: proxy.url,
    AWS_ENDPOINT_URL_DYNAMODB: proxy.url,
  };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  return { store, proxy, logs: captureLogs() };
}

/** The five-minute schedule's message, sent early so that the test need not wait for a tick. */
export const wakeKeeper = (store: Store) => store.queue.send([{ body: JSON.stringify({ type: 'keep' }) }]);

/** Collects the lines that the functions log, in place of printing them. */
function captureLogs(): Record<string, unknown>[] {
  const lines: Record<string, unknown>[] = [];
  const spies = [process.stdout, process.stderr].map((stream) =>
    vi.spyOn(stream, 'write').mockImplementation((text) => lines.push(JSON.parse(String(text))) > 0),
  );
  onTestFinished(() => {
    for (const spy of spies) spy.mockRestore();
  });
  return lines;
}
