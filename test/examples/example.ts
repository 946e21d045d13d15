import { fileURLToPath } from 'node:url';
import { loadConfigFile } from '../../shared/config/load.js';
import { resolve } from '../support/config.js';
import { testBench } from '../support/engine.js';
import { type Handler, serve } from '../support/origin.js';

const EXAMPLES = fileURLToPath(new URL('../../examples', import.meta.url));

function onLoopback(value: unknown, origin: string): unknown {
  if (typeof value === 'string') return value.replace(/^https?:\/\/[^/]+/, origin);
  if (Array.isArray(value)) return value.map((item) => onLoopback(item, origin));
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, onLoopback(inner, origin)]));
}

/** The example's one source, from its own file. Only its rate and the origin of its URLs are changed. */
export async function example(folder: string, standIn: Handler, secrets: Record<string, string> = {}) {
  const { raw } = await loadConfigFile(folder, EXAMPLES);
  await resolve(raw, secrets);
  const origin = await serve(standIn);
  const [source] = Object.values((raw as { sources: object }).sources);
  const bench = testBench({ ...(onLoopback(source, origin.url) as object), rate: 'unlimited' }, { secrets });

  /** A run's summary, with the requests that it made. */
  async function run(request?: Parameters<typeof bench.run>[0]) {
    const before = origin.hits.length;
    return { ...(await bench.run(request)), hits: origin.hits.slice(before) };
  }
  return { ...bench, origin, run };
}
