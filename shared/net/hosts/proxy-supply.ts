// Chooses which of a source's proxies may be used now, and decides when to give up on all of them.
import { messageOf } from '../../base/errors.js';
import { Postponed } from '../../base/failures.js';
import type { Send } from '../../base/http.js';
import type { Clock } from '../../store/ports/clock.js';
import { fetchProxyList, type NamedProxy, namedProxies } from './proxy-list.js';
import { restsUntil, type Score, type Scoreboard } from './proxy-scores.js';

const LIST_LIFE_MS = 300_000;
/** When every proxy is resting, none rests longer than this. */
const LAST_RESORT_MS = 8_000;
/** The fifth rest begins 15 seconds after the first. */
const RESTS_TO_GIVE_UP = 5;
/** The provider is scored like a proxy, so that the fleet backs off from it together. */
const PROVIDER = 'provider';

/** The run should stop, and leave its tasks as they are for the next. */
export class NoProxyWorks extends Postponed {}

export interface SupplyParts {
  clock: Clock;
  proxies: string[] | { from: string };
  userAgent: string;
  scores: Scoreboard;
  /** Sends without a proxy. Only the request for the provider's list uses it. */
  direct: Send;
}

export interface ProxySupply {
  /** Throws `Postponed` if there is none. Failures from before the run began are no reason to give up. */
  usable(runStartedAt: number): Promise<NamedProxy[]>;
  /** Kept for the run's summary. */
  lastFailure: string | undefined;
}

export function proxySupply({ clock, proxies, userAgent, scores, direct }: SupplyParts): ProxySupply {
  let list = Array.isArray(proxies) ? namedProxies(proxies) : [];
  let askedAt = -Infinity;

  async function askProvider(olderThanMs: number): Promise<void> {
    const now = clock.now();
    if (Array.isArray(proxies) || Math.abs(now - askedAt) < olderThanMs) return;
    if (restsUntil(scores.of(PROVIDER), LAST_RESORT_MS) > now) return;
    askedAt = now;
    try {
      list = await fetchProxyList(direct, proxies.from, userAgent);
      scores.record(PROVIDER, { kind: 'answer', ms: clock.now() - now });
    } catch (error) {
      scores.record(PROVIDER, { kind: 'failure' });
      supply.lastFailure = `The list of proxies could not be read from ${new URL(proxies.from).host}: ${messageOf(error)}`;
    }
  }

  const awake = (longestRestMs?: number): NamedProxy[] =>
    list.filter(({ id }) => restsUntil(scores.of(id), longestRestMs) <= clock.now());

  const supply: ProxySupply = {
    lastFailure: undefined,
    async usable(runStartedAt) {
      await scores.refresh();
      await askProvider(list.length === 0 ? 0 : awake().length === 0 ? LAST_RESORT_MS : LIST_LIFE_MS);
      const rested = awake();
      if (rested.length > 0) return rested;

      const all = list.length > 0 ? list.map(({ id }) => scores.of(id)) : [scores.of(PROVIDER)];
      const isSpent = ({ rests, at }: Score): boolean => rests >= RESTS_TO_GIVE_UP && at >= runStartedAt;
      if (all.every(isSpent)) {
        const advice = 'Mend `proxies`, and the next run goes on from here.';
        throw new NoProxyWorks(clock.now(), ['No proxy works.', advice, supply.lastFailure ?? ''].join(' ').trim());
      }
      const early = awake(LAST_RESORT_MS);
      if (early.length > 0) return early;
      throw new Postponed(Math.min(...all.map((score) => restsUntil(score, LAST_RESORT_MS))), 'every proxy is resting');
    },
  };
  return supply;
}
