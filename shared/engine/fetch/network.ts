// Connects each source to the request stack of `net/stack.ts`, with the worker's sockets, pacers and store.

import type { HttpRequest, Send } from '../../base/http.js';
import type { Log } from '../../base/log.js';
import type { Config } from '../../config/config.js';
import { authFacts } from '../../net/auth/registry.js';
import type { Renderer } from '../../net/browser/renderer.js';
import { type PoolContext, type ProxyPool, proxyPool } from '../../net/hosts/proxy-pool.js';
import type { Attempt } from '../../net/layer.js';
import { createStack, type Stack } from '../../net/stack.js';
import { createTransport, type Transport } from '../../net/wire/transport.js';
import type { SourceConfig } from '../../sources/registry.js';
import { typeOf } from '../../sources/registry.js';
import type { Store } from '../../store/ports/store.js';
import type { Host } from '../context/hosts.js';
import { rateClientFor, type SourceRuntime } from '../context/source-runtime.js';
import type { PageToRender, Rendering } from './render/render-page.js';

/** With `page`, it is answered by a browser, whose own requests then go down the stack. */
export type RenderingRequest = HttpRequest & { page?: PageToRender };

export interface Network {
  sender(attempt: Attempt & { runtime: SourceRuntime }): Send;
  proxies(runtime: SourceRuntime): ProxyPool | undefined;
  /** Lets a source reach a host that the command line named, even if it is private. */
  trust(runtime: SourceRuntime, hostname: string): void;
  close(): Promise<void>;
}

interface NetworkOptions extends Pick<PoolContext, 'worker' | 'tuning'> {
  store: Store;
  config: Config;
  log: Log;
  host(name: string): Host;
  transport?: Transport | undefined;
  renderer?: Renderer | undefined;
}

/** What a worker keeps for one source. */
interface SourceNetwork {
  /** The hosts that the user named, which may be private. */
  namedHosts: Set<string>;
  pool: ProxyPool | undefined;
  stack: Stack;
}

function hostnamesOf({ source, options }: SourceRuntime): string[] {
  const urls = [...source.traits.origins, ...authFacts(options.auth).urls];
  return [...urls.map((url) => new URL(url).hostname), ...(source.traits.hostnames ?? [])];
}

/** Any source may reach the hosts that another source of its config names. They are read without loading that source. */
function hostnamesIn(source: SourceConfig): string[] {
  const urls = typeOf(source).urls(source);
  return urls.flatMap((url) => URL.parse(url)?.hostname ?? []);
}

export function createNetwork({
  store,
  config,
  log,
  host,
  worker,
  tuning,
  transport = createTransport(),
  renderer,
}: NetworkOptions): Network {
  const bySource = new Map<string, SourceNetwork>();
  let rendering: Promise<Rendering> | undefined;

  function connect(runtime: SourceRuntime): SourceNetwork {
    const { options, source } = runtime;
    const proxies = options.proxies === 'env' ? undefined : options.proxies;
    const namedHosts = new Set([...hostnamesOf(runtime), ...Object.values(config.sources).flatMap(hostnamesIn)]);
    const ownOrigins = [...source.traits.origins, ...authFacts(options.auth).urls.map((url) => new URL(url).origin)];
    const wire = transport.sender({ ...options, ownOrigins, isNamed: (hostname) => namedHosts.has(hostname) });
    const provider = proxies && !Array.isArray(proxies) ? new URL(proxies.from).hostname : undefined;
    const toProvider = transport.sender({ ...options, isNamed: (hostname) => hostname === provider });
    const pool = proxies && proxyPool({ ...store, worker, tuning }, { ...options, proxies }, toProvider);
    const stack = createStack(
      {
        options,
        origins: source.traits.origins,
        store: { ...store, worker, log },
        redactor: config.redactor,
        proxies: pool,
        loadFormReader: async () => (await import('../../formats/html/forms.js')).formReader(options.encoding),
        pacerOf: (name) => host(name).pacer,
        rateClientOf: (name, priority) => rateClientFor(runtime, name, priority),
        onCrawlDelay: (name, ms) => runtime.crawlDelays.set(name, ms),
        explains429: source.responses?.explains429,
      },
      wire,
    );
    return { namedHosts, pool, stack };
  }

  function networkOf(runtime: SourceRuntime): SourceNetwork {
    const network = bySource.get(runtime.name) ?? connect(runtime);
    bySource.set(runtime.name, network);
    return network;
  }

  function sender(attempt: Attempt & { runtime: SourceRuntime }): Send {
    const { runtime } = attempt;
    const { stack } = networkOf(runtime);
    const send = stack(attempt);
    if (!runtime.source.traits.renders) return send;
    return async (request: RenderingRequest) => {
      if (!request.page) return send(request);
      rendering ??= import('./render/render-page.js').then(({ createRendering }) =>
        createRendering({ redactor: config.redactor, clock: store.clock, log, host, renderer }),
      );
      return (await rendering).render(runtime, stack, attempt, request.page);
    };
  }

  return {
    sender,
    proxies: (runtime) => networkOf(runtime).pool,
    trust: (runtime, hostname) => void networkOf(runtime).namedHosts.add(hostname),
    async close() {
      await (await rendering)?.close();
      await transport.close();
    },
  };
}
