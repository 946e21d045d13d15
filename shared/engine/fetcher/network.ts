// Stacks the layers that a request passes through, outermost first: redirects, robots.txt, credentials, cookies,
// throttling, pacing, the wire.
import { credentials } from '../../auth/credentials.js';
import type { Config } from '../../config/config.js';
import type { Priority } from '../../config/options.js';
import { robots } from '../../fleet/robots.js';
import { cookies } from '../../http/cookies.js';
import type { Layer, Send } from '../../http/exchange.js';
import { Throttled } from '../../http/failures.js';
import { throttling } from '../../http/throttling.js';
import { createTransport, type Transport } from '../../http/transport.js';
import type { Store } from '../../ports/store.js';
import type { Host } from '../hosts.js';
import { askerFor, type SourceRuntime } from '../source-runtime.js';

export interface Errand {
  runtime: SourceRuntime;
  /** When the walk began: robots.txt is read afresh for each. */
  walk: number;
  priority: Priority;
  /** Once it aborts, a request that would have to wait is not sent. */
  signal: AbortSignal;
  /** Called for each hop before it is paced. It may refuse by throwing. */
  beforeRequest(): Promise<void>;
  onRequest(): void;
}

export interface Network {
  /** Everything beneath redirects, which depend on the task. */
  sender(errand: Errand): Send;
  /** Lets a source reach a host that the command line named, even if it is private. */
  trust(runtime: SourceRuntime, hostname: string): void;
  close(): Promise<void>;
}

interface Parts {
  store: Store;
  config: Config;
  host(name: string): Host;
  transport?: Transport | undefined;
}

/** A source's layers that keep state: they last as long as the worker. */
interface Stack {
  named: Set<string>;
  paced(errand: Omit<Errand, 'runtime' | 'walk'>): Send;
  credentials: Layer;
  robots(walk: number): Layer;
}

const NEVER = new AbortController().signal;

function hostnamesOf({ source, options }: SourceRuntime): string[] {
  const urls = [...source.origins, ...(options.auth?.type === 'oauth2' ? [options.auth.tokenUrl] : [])];
  return [...urls.map((url) => new URL(url).hostname), ...(source.hostnames ?? [])];
}

export function createNetwork({ store, config, host, transport = createTransport() }: Parts): Network {
  const stacks = new Map<string, Stack>();
  const pacerOf = (url: string): Host['pacer'] => host(new URL(url).host).pacer;
  const watchThrottling = throttling({
    clock: store.clock,
    onQuiet: async (url, until) => void (await pacerOf(url).hold(until - store.clock.now())),
  });

  function build(runtime: SourceRuntime): Stack {
    const { options, source } = runtime;
    const named = new Set(hostnamesOf(runtime));
    const wire = transport.sender({ ...options, isNamed: (hostname) => named.has(hostname) });
    const jar: Layer = options.cookies ? cookies() : (next) => next;

    const paced: Stack['paced'] = ({ priority, signal, beforeRequest, onRequest }) =>
      jar(
        watchThrottling(async (request) => {
          const name = new URL(request.url).host;
          await beforeRequest();
          await host(name).pacer.acquire(askerFor(runtime, name, priority), signal);
          onRequest();
          return wire(request);
        }),
      );

    // Requests for robots.txt and for tokens serve every task, so no one batch stops them or pays for them.
    const shared = paced({
      priority: options.priority,
      signal: NEVER,
      beforeRequest: async () => {},
      onRequest: () => {},
    });
    const fetch: Send = (request) =>
      shared(request).catch(async (error: unknown) => {
        if (!(error instanceof Throttled)) throw error;
        await pacerOf(error.url).hold(error.waitMs);
        throw error;
      });
    const authorize = credentials({ options, origins: source.origins, store, redactor: config.redactor, fetch });
    const onCrawlDelay = (name: string, ms: number): unknown => runtime.crawlDelays.set(name, ms);
    let latest: { walk: number; layer: Layer } | undefined;
    return {
      named,
      paced,
      credentials: authorize,
      robots(walk) {
        if (latest?.walk !== walk)
          latest = { walk, layer: robots({ store, options, walk, fetch: authorize(fetch), onCrawlDelay }) };
        return latest.layer;
      },
    };
  }

  function stackOf(runtime: SourceRuntime): Stack {
    const stack = stacks.get(runtime.name) ?? build(runtime);
    stacks.set(runtime.name, stack);
    return stack;
  }

  return {
    sender(errand) {
      const stack = stackOf(errand.runtime);
      return stack.robots(errand.walk)(stack.credentials(stack.paced(errand)));
    },
    trust: (runtime, hostname) => void stackOf(runtime).named.add(hostname),
    close: () => transport.close(),
  };
}
