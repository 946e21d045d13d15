// Stacks the layers that a request passes through, outermost first: redirects, robots.txt, credentials,
// throttling, proxies, pacing, cookies, the wire.

import { Failure, Throttled } from '../../base/failures.js';
import type { Layer, ResponseHead, Send } from '../../base/http.js';
import type { Priority } from '../../base/options/source-options.js';
import type { Config } from '../../config/config.js';
import { credentials } from '../../net/auth/credentials.js';
import { type PoolContext, type ProxyPool, proxyPool } from '../../net/hosts/proxy-pool.js';
import { robots } from '../../net/hosts/robots.js';
import { cookies } from '../../net/layers/cookies.js';
import { throttling } from '../../net/layers/throttling.js';
import { ProxyFailure } from '../../net/wire/proxy-failure.js';
import { createTransport, type Transport } from '../../net/wire/transport.js';
import type { SourceConfig } from '../../sources/registry.js';
import type { Source } from '../../sources/source.js';
import type { Store } from '../../store/ports/store.js';
import type { Host } from '../context/hosts.js';
import { rateClientFor, type SourceRuntime } from '../context/source-runtime.js';

/** One try at one task. */
export interface Attempt {
  runtime: SourceRuntime;
  /** When the walk began: robots.txt is read afresh for each. */
  walk: number;
  priority: Priority;
  /** Once it aborts, a request that would have to wait is not sent. */
  signal: AbortSignal;
  /** The task has gone wrong before, so another error says nothing new of its host. */
  isRetry: boolean;
  /** Called for each request before it is paced. It may refuse by throwing. */
  beforeRequest(): Promise<void>;
  /** Called as each request goes, with the host of its proxy. It too may refuse. */
  onRequest(proxy: string | undefined): void;
}

export interface Network {
  /** Everything beneath redirects, which depend on the task. */
  sender(errand: Attempt): Send;
  proxies(runtime: SourceRuntime): ProxyPool | undefined;
  /** Lets a source reach a host that the command line named, even if it is private. */
  trust(runtime: SourceRuntime, hostname: string): void;
  close(): Promise<void>;
}

interface Parts extends Pick<PoolContext, 'worker' | 'tuning'> {
  store: Store;
  config: Config;
  host(name: string): Host;
  transport?: Transport | undefined;
}

type Trip = Omit<Attempt, 'runtime' | 'walk'> & { patient?: boolean };

/** A source's layers that keep state: they last as long as the worker. */
interface Stack {
  named: Set<string>;
  pool: ProxyPool | undefined;
  paced(trip: Trip): Send;
  credentials: Layer;
  robots(walk: number): Layer;
}

const NEVER = new AbortController().signal;

function hostnamesOf({ source, options }: SourceRuntime): string[] {
  const urls = [...source.traits.origins, ...(options.auth?.type === 'oauth2' ? [options.auth.tokenUrl] : [])];
  return [...urls.map((url) => new URL(url).hostname), ...(source.traits.hostnames ?? [])];
}

/** What one source of a config names, the others may reach. This needs none of them loaded. */
function hostnamesIn(source: SourceConfig): string[] {
  const urls = source.type === 'site' ? source.start : [source.type === 'feed' ? source.url : source.request.url];
  return urls.flatMap((url) => URL.parse(url)?.hostname ?? []);
}

/** With `Retry-After` it is a refusal, and holds the host instead. */
function isError({ status, headers }: ResponseHead): boolean {
  return status === 408 || (status >= 500 && !(status === 503 && headers['retry-after']));
}

export function createNetwork({ store, config, host, worker, tuning, transport = createTransport() }: Parts): Network {
  const { clock } = store;
  const stacks = new Map<string, Stack>();
  const pacerOf = (url: string): Host['pacer'] => host(new URL(url).host).pacer;
  const onQuiet = async (url: string, until: number): Promise<void> =>
    void (await pacerOf(url).hold({ waitMs: until - clock.now(), refused: false }));

  /** Sends each request in its turn, and tells the host's pacer how it went. */
  function inTurn(runtime: SourceRuntime, wire: Send, pool: ProxyPool | undefined, trip: Trip): Send {
    let patient = trip.patient ?? false;
    return async (request) => {
      const name = new URL(request.url).host;
      const { pacer } = host(name);
      let onSent = (): void => {};
      const wait = async (): Promise<void> => {
        await trip.beforeRequest();
        onSent = await pacer.acquire(rateClientFor(runtime, name, trip.priority), { signal: trip.signal, patient });
        patient = true;
      };
      const send: Send = async (routed) => {
        const began = clock.now();
        const observe = (erred: boolean): void => {
          if (!erred || !trip.isRetry) pacer.observe(clock.now() - began, erred);
        };
        try {
          trip.onRequest(routed.proxy && new URL(routed.proxy).host);
          const response = await wire({ ...routed, onSent });
          observe(isError(response));
          return response;
        } catch (error) {
          if (error instanceof Failure && error.kind === 'network' && !(error instanceof ProxyFailure)) observe(true);
          throw error;
        } finally {
          onSent();
        }
      };
      if (pool) return pool.send(request, { wait, send });
      await wait();
      return send(request);
    };
  }

  function build(runtime: SourceRuntime): Stack {
    const { options, source } = runtime;
    const { proxies } = options;
    const named = new Set([...hostnamesOf(runtime), ...Object.values(config.sources).flatMap(hostnamesIn)]);
    const wire = transport.sender({ ...options, isNamed: (hostname) => named.has(hostname) });
    const provider = proxies && !Array.isArray(proxies) ? new URL(proxies.from).hostname : undefined;
    const toProvider = transport.sender({ ...options, isNamed: (hostname) => hostname === provider });
    const pool = proxies && proxyPool({ ...store, worker, tuning }, { ...options, proxies }, toProvider);
    // Next to the wire, the jar sees refusals too, and a request that waited for its turn gets the newest cookies.
    const withCookies = options.cookies ? cookies()(wire) : wire;
    const paced = (trip: Trip, explains429?: NonNullable<Source['responses']>['explains429']): Send =>
      throttling({ clock, onQuiet, explains429 })(inTurn(runtime, withCookies, pool, trip));

    // Requests for robots.txt and for tokens serve every task, so no one batch stops them or pays for them.
    const shared = paced({
      priority: options.priority,
      signal: NEVER,
      isRetry: false,
      patient: true,
      beforeRequest: async () => {},
      onRequest: () => {},
    });
    const fetch: Send = (request) =>
      shared(request).catch(async (error: unknown) => {
        if (!(error instanceof Throttled)) throw error;
        await pacerOf(error.url).hold({ waitMs: error.waitMs, refused: true });
        throw error;
      });
    const authorize = credentials({
      options,
      origins: source.traits.origins,
      store: { ...store, worker },
      redactor: config.redactor,
      fetch,
    });
    const onCrawlDelay = (name: string, ms: number): unknown => runtime.crawlDelays.set(name, ms);
    let latest: { walk: number; layer: Layer } | undefined;
    return {
      named,
      pool,
      paced: (trip) => paced(trip, source.responses?.explains429),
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
    proxies: (runtime) => stackOf(runtime).pool,
    trust: (runtime, hostname) => void stackOf(runtime).named.add(hostname),
    close: () => transport.close(),
  };
}
