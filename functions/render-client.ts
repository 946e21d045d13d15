// Connects the fetcher to the renderer function. Only the bundle of a config that renders holds this file.
import type { Probe } from '../shared/app/doctor/probe.js';
import { rendererProbe } from '../shared/app/doctor/renderer.js';
import { Postponed } from '../shared/base/failures.js';
import type { Log } from '../shared/base/log.js';
import type { Config } from '../shared/config/config.js';
import type { RenderEvent } from '../shared/net/browser/remote/messages.js';
import { remoteRenderer } from '../shared/net/browser/remote/remote-renderer.js';
import type { Renderer } from '../shared/net/browser/renderer.js';
import { statusOf } from '../shared/store/backends/aws/faults.js';
import { singleTryInvoker } from '../shared/store/backends/aws/invoke.js';
import { ENVIRONMENT } from '../shared/store/backends/aws/layout.js';
import { mailBucket } from '../shared/store/backends/aws/mail-bucket.js';
import type { Count } from '../shared/store/meter/meter.js';
import { log as ownLog, required } from './environment.js';

const THROTTLED_MS = 10_000;

export function deployedRenderer({ count, log }: { count: Count; log: Log }): Renderer {
  const call = singleTryInvoker(required(ENVIRONMENT.renderer));

  async function invoke(event: RenderEvent, signal: AbortSignal): Promise<void> {
    const reply = await call(event, signal).catch((error: unknown) => {
      if (statusOf(error) !== 429) throw error;
      log('warn', "Pages wait, since the account's Lambda concurrency leaves no room for the renderer.");
      throw new Postponed(Date.now() + THROTTLED_MS, 'Lambda has no room for the renderer');
    });
    if ('crash' in reply) throw new Error(reply.crash);
  }

  return remoteRenderer({ bucket: mailBucket(required(ENVIRONMENT.rendererBucket)), invoke, count, log });
}

/** One probe for the function's own browser, if a source uses it, and one for each endpoint. */
export function rendererProbes({ sources, redactor }: Config): Probe[] {
  const renderer = deployedRenderer({ count: () => {}, log: ownLog });
  const endpoints = Object.values(sources).flatMap((source) =>
    source.type === 'site' && source.render ? [source.render.endpoint] : [],
  );
  return [...new Set(endpoints)].map((endpoint) => rendererProbe(renderer, endpoint, redactor));
}
