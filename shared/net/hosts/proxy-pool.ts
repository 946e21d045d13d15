// One worker's use of one source's proxies.
//
// A failure is the proxy's if it refused us, if it has never answered, or if another proxy then gets an answer to the
// same request. Otherwise it may be the origin's doing, and a page that always breaks must not rest the whole pool.
import pLimit from 'p-limit';
import { Failure, Postponed } from '../../base/failures.js';
import type { HttpRequest, HttpResponse, Send } from '../../base/http.js';
import type { SourceOptions } from '../../base/options/source-options.js';
import { ProxyDrop, ProxyFailure } from '../wire/proxy-failure.js';
import { HostBusy } from './host-pacer.js';
import { type LeaseContext, leaseProxies, releaseProxies } from './proxy-leases.js';
import type { NamedProxy } from './proxy-list.js';
import { meritOf, scoreboard } from './proxy-scores.js';
import { proxySupply } from './proxy-supply.js';

/** How many proxies one request may try, and how many of those may fail after perhaps passing it to the origin. */
const MOST_TRIES = { all: 8, unclear: 2 };
const GATEWAY_ERRORS = new Set([502, 503, 504]);

export interface PoolContext extends LeaseContext {
  tuning: { leaseMs: number; batchMs: number };
}

export interface PacedSender {
  /** Waits for the request's turn. It comes before each proxy that is tried, since any may reach the origin. */
  wait(): Promise<void>;
  send: Send;
}

export interface ProxyPool {
  /** Gets hold of proxies for the host, or throws `Postponed`. */
  prepare(host: string, runStartedAt: number): Promise<void>;
  /** Throws `ProxyFailure` only where the origin may be at fault, and `Postponed` where it is not. */
  send(request: HttpRequest, paced: PacedSender): Promise<HttpResponse>;
  /** Ends what `prepare` began. Gives back the proxies that are no longer needed, and shares what was learnt. */
  release(host: string): Promise<void>;
}

interface HeldProxies {
  proxies: NamedProxy[];
  /** A request that starts by then ends within the lease. */
  goodUntil: number;
  /** The proxy of each open request. */
  open: string[];
  /** For a weighted round robin. */
  credit: Map<string, number>;
}

export function proxyPool(
  context: PoolContext,
  options: SourceOptions & { proxies: string[] | { from: string } },
  direct: Send,
): ProxyPool {
  const { clock, random, tuning } = context;
  const { name: source, proxies, concurrency, timeout } = options;
  const scores = scoreboard(context, source);
  const supply = proxySupply({ clock, proxies, userAgent: options.headers['user-agent'] ?? '', scores, direct });
  const holdings = new Map<string, HeldProxies>();
  const prepared = new Set<string>();
  const inTurn = pLimit(1);
  let runStartedAt = 0;

  const hasAnswered = ({ id }: NamedProxy): boolean => scores.of(id).ms !== undefined;

  async function lease(host: string, avoided: ReadonlySet<string>): Promise<HeldProxies> {
    const holding = holdings.get(host) ?? { proxies: [], goodUntil: 0, open: [], credit: new Map() };
    const usable = await supply.usable(runStartedAt);
    // A weighted draw without replacement: a proxy's chance is in proportion to its merit.
    const drawn = usable
      .map((proxy) => ({ proxy, lot: -Math.log(1 - random.fraction()) / meritOf(scores.of(proxy.id)) }))
      .sort((a, b) => Number(avoided.has(a.proxy.id)) - Number(avoided.has(b.proxy.id)) || a.lot - b.lot)
      .map(({ proxy }) => proxy);
    const [goodUntil, retryAt] = [clock.now() + tuning.leaseMs, clock.now() + tuning.batchMs / 5];
    holding.proxies = [];
    holdings.set(host, holding);
    const won = await leaseProxies(context, {
      source,
      host,
      ids: drawn.map(({ id }) => id),
      most: Math.max(2, concurrency),
      inUse: holding.open,
      until: goodUntil + timeout,
      backAt: retryAt + tuning.batchMs,
    });
    if (won.length === 0) throw new HostBusy(host, retryAt);
    return Object.assign(holding, { proxies: drawn.filter(({ id }) => won.includes(id)), goodUntil });
  }

  function choices(holding: HeldProxies | undefined, avoided: ReadonlySet<string>): NamedProxy[] {
    return holding && holding.goodUntil > clock.now() ? holding.proxies.filter(({ id }) => !avoided.has(id)) : [];
  }

  /** Calls `use` in the same tick in which the lease is known to hold, so that no release can come between. */
  async function withLease<T>(host: string, avoided: ReadonlySet<string>, use: (held: HeldProxies) => T): Promise<T> {
    const ready = (): HeldProxies | undefined => {
      const held = holdings.get(host);
      return choices(held, avoided).length > 0 ? held : undefined;
    };
    const held = ready();
    return held ? use(held) : inTurn(async () => use(ready() ?? (await lease(host, avoided))));
  }

  function pick(held: HeldProxies, avoided: ReadonlySet<string>): { held: HeldProxies; proxy: NamedProxy } | undefined {
    const all = choices(held, avoided);
    // One that is new, or back from a rest, gets one request at a time until it has answered.
    const trusted = all.filter(
      (proxy) => (hasAnswered(proxy) && scores.of(proxy.id).rests === 0) || !held.open.includes(proxy.id),
    );
    const among = trusted.length > 0 ? trusted : all;
    const creditOf = ({ id }: NamedProxy): number => held.credit.get(id) ?? 0;
    const total = among.reduce((sum, { id }) => sum + meritOf(scores.of(id)), 0);
    for (const proxy of among) held.credit.set(proxy.id, creditOf(proxy) + meritOf(scores.of(proxy.id)) / total);
    const [proxy] = among.toSorted((a, b) => creditOf(b) - creditOf(a));
    if (proxy === undefined) return undefined;
    held.credit.set(proxy.id, creditOf(proxy) - 1);
    held.open.push(proxy.id);
    return { held, proxy };
  }

  function rest(proxy: NamedProxy, { message }: Failure): void {
    scores.record(proxy.id, { kind: 'failure' });
    supply.lastFailure = message;
    for (const held of holdings.values()) held.proxies = held.proxies.filter(({ id }) => id !== proxy.id);
  }

  function blame(error: Failure, proxy: NamedProxy, url: URL): 'proxy' | 'either' | 'origin' {
    // An `http:` request has no tunnel, so a silent proxy cannot be told from a slow origin.
    if (!(error instanceof ProxyFailure)) return url.protocol === 'http:' && !hasAnswered(proxy) ? 'proxy' : 'origin';
    if (error instanceof ProxyDrop) return hasAnswered(proxy) ? 'either' : 'proxy';
    return error.status === undefined || error.status === 407 || !hasAnswered(proxy) ? 'proxy' : 'either';
  }

  async function send(request: HttpRequest, paced: PacedSender): Promise<HttpResponse> {
    const url = new URL(request.url);
    const tried = new Set<string>();
    const suspects: { proxy: NamedProxy; error: Failure }[] = [];
    while (tried.size < MOST_TRIES.all && suspects.length < MOST_TRIES.unclear) {
      if (!(await withLease(url.host, tried, (held) => choices(held, tried).length > 0))) break;
      await paced.wait();
      const picked = await withLease(url.host, tried, (held) => pick(held, tried));
      if (picked === undefined) break;
      const { held, proxy } = picked;
      const began = clock.now();
      tried.add(proxy.id);
      try {
        const response = await paced.send({ ...request, proxy: proxy.url });
        const isSound = !GATEWAY_ERRORS.has(response.status);
        scores.record(proxy.id, isSound ? { kind: 'answer', ms: clock.now() - began } : { kind: 'unclear' });
        for (const earlier of suspects) rest(earlier.proxy, earlier.error);
        return response;
      } catch (error) {
        if (!(error instanceof Failure) || error.kind !== 'network') throw error;
        const culprit = blame(error, proxy, url);
        if (culprit === 'proxy') rest(proxy, error);
        else scores.record(proxy.id, { kind: 'unclear' });
        if (culprit === 'origin') throw error;
        if (culprit === 'either') suspects.push({ proxy, error });
      } finally {
        held.open.splice(held.open.indexOf(proxy.id), 1);
      }
    }
    throw suspects.at(-1)?.error ?? new Postponed(clock.now(), 'the proxies that were tried have failed');
  }

  return {
    async prepare(host, startedAt) {
      runStartedAt = startedAt;
      prepared.add(host);
      await withLease(host, new Set(), () => {});
    },
    send,
    async release(finished) {
      prepared.delete(finished);
      await inTurn(async () => {
        const idle = [...holdings]
          .filter(([host, { open }]) => open.length === 0 && !prepared.has(host))
          .map(([host]) => host);
        for (const host of idle) holdings.delete(host);
        await Promise.all([scores.save(), ...idle.map((host) => releaseProxies(context, source, host))]);
      });
    },
  };
}
