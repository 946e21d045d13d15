// The fleet's one copy of an origin's robots.txt, in a row that all sources share.
//
//   absent or stale ──claim──► fetching ──2xx, 4xx──────► held, for a day or until a new walk
//                               ▲   └─────5xx, no answer─► troubled ──its delay passes──┐
//                               └───────────────────────────────────────────────────────┘
//
// The fetcher renews a short lease, so that its death holds the others up for seconds and not for a whole timeout.

import { deflateSync, inflateSync } from 'node:zlib';
import { Failure, Postponed, statusFailure } from '../../base/failures.js';
import type { HttpResponse, Send } from '../../base/http.js';
import type { SourceOptions } from '../../base/options/source-options.js';
import { changeRow, type RowStore, readRow, swapRow } from '../../store/change-row.js';
import { robotsKey } from '../../store/layout.js';
import { isHeld, type Leased, type LeaseHolder, newLease, whileLeased } from '../../store/lease.js';
import { isAhead, MAX_SKEW_MS } from '../../store/ports/clock.js';
import type { RowKey, StoredRow } from '../../store/ports/table.js';
import { redirects, TooManyRedirects } from '../layers/redirects.js';
import { ProxyFailure } from '../wire/proxy-failure.js';
import { robotsText } from './robots-rules.js';

export const COPY_LIFE_MS = 24 * 3_600_000;
const LEASE_MS = 4000;
const LEASE_TIMING = { leaseMs: LEASE_MS, watchMs: LEASE_MS / 3, renewAfterMs: 0 };
/** Sources that start together share a copy, whichever of them asked first. */
const SHARED_START_MS = 60_000;
const LONGEST_WAIT_MS = 2000;
const LONGEST_REST_MS = 10_000;
const MAX_DOWNLOAD_BYTES = 32 * 2 ** 20;
const PART_LENGTH = 360_000;

export interface RobotsCopy {
  /** Where it was found, after redirects. */
  url: string;
  /** Empty if the origin has none. */
  text: string;
  fetchedAt: number;
}

export interface CopyContext {
  store: Omit<LeaseHolder, 'tuning'>;
  options: Pick<SourceOptions, 'name' | 'retry'>;
  /** When the walk began, in epoch milliseconds. */
  walk: number;
  fetch: Send;
}

interface Trouble {
  kind: 'network' | 'server';
  message: string;
  tries: number;
  retryAt: number;
  /** The retry delays are used up, so tasks fail instead of waiting. */
  spent: boolean;
}

interface CopyRow extends Leased {
  at: number;
  /** The walk in which each source last relied on this row. */
  walks: Record<string, number>;
  /** Deflated, in base64. What does not fit is in the row whose `sk` is `rest`. */
  held?: { url: string; packed: string; rest?: string | undefined } | undefined;
  trouble?: Trouble | undefined;
}

/** Gives an origin's copy, or throws `Postponed` while there is hope of one and a `Failure` when there is none. */
export function robotsCopies(context: CopyContext): (origin: string) => Promise<RobotsCopy> {
  const { store, options, walk } = context;
  const { clock } = store;
  const createdAt = clock.now();

  function isCurrent({ at, walks }: CopyRow): boolean {
    const used = Object.hasOwn(walks, options.name) ? walks[options.name] : undefined;
    return clock.now() - at < COPY_LIFE_MS && (used === undefined ? at >= walk - SHARED_START_MS : used >= walk);
  }

  // A worker that began after we gave up, as `weir retry` does, looks again at once.
  const isDue = ({ at, trouble }: CopyRow): boolean =>
    !trouble || clock.now() >= trouble.retryAt || (trouble.spent && at < createdAt);

  return async (origin) => {
    const key = robotsKey(origin);
    for (let waited = 0; waited < LONGEST_WAIT_MS; ) {
      const row = await readRow<CopyRow>(store, key);
      const stored = isAhead(row?.value.at, clock.now(), MAX_SKEW_MS) ? undefined : row?.value;
      const current = stored && isCurrent(stored) ? stored : undefined;
      if (isHeld(stored, store, LEASE_MS)) {
        const pause = Math.max(20, waited / 2);
        await clock.sleep(pause);
        waited += pause;
      } else if (current?.held) {
        if (!Object.hasOwn(current.walks, options.name)) {
          const walks = { ...current.walks, [options.name]: walk };
          if (!(await swapRow(store, key, row, { ...current, walks }, row?.expiresAt))) continue;
        }
        return { url: current.held.url, text: await unpack(store, key, current.held), fetchedAt: current.at };
      } else if (current?.trouble && !isDue(current)) {
        throw troubleError(origin, current.trouble);
      } else {
        const copy = await refresh(context, origin, key, row, current);
        if (copy) return copy;
      }
    }
    throw new Postponed(clock.now() + LEASE_MS / 4, `Another worker is fetching ${origin}/robots.txt.`);
  };
}

/** Fetches and stores a copy, unless another worker claims the row first. */
async function refresh(
  context: CopyContext,
  origin: string,
  key: RowKey,
  row: StoredRow<CopyRow> | undefined,
  current: CopyRow | undefined,
): Promise<RobotsCopy | undefined> {
  const { store, options, walk } = context;
  const { clock } = store;
  const holder = { ...store, tuning: LEASE_TIMING };
  const lease = newLease(holder);
  const expiresAt = clock.now() + 2 * COPY_LIFE_MS;
  const claimed = { at: clock.now(), ...current, walks: { ...current?.walks, [options.name]: walk } };
  if (!(await swapRow(store, key, row, { ...claimed, lease }, expiresAt))) return undefined;

  let result: CopyRow = { ...claimed, lease: undefined };
  try {
    const { url, text } = await whileLeased(holder, { key, lease, expiresAt }, () => download(context.fetch, origin));
    result = { at: clock.now(), walks: claimed.walks, held: { url, ...(await pack(store, key, text, expiresAt)) } };
    return { url, text, fetchedAt: result.at };
  } catch (error) {
    if (!(error instanceof Failure) || error instanceof ProxyFailure) throw error;
    // What is refused to this source may be allowed to another, so it is not stored.
    if (error.kind === 'fatal') throw new Failure('fatal', `${origin}/robots.txt: ${error.message}`);
    const trouble = nextTrouble(context, error, current?.trouble);
    result = { at: clock.now(), walks: claimed.walks, trouble };
    throw troubleError(origin, trouble);
  } finally {
    await changeRow<CopyRow>(store, key, (now) => (now?.lease?.token === lease.token ? result : undefined), expiresAt);
  }
}

/** RFC 9309, section 2.3.1: a 4xx or endless redirects mean that there are no rules, and a 5xx that we must keep out. */
async function download(fetch: Send, origin: string): Promise<{ url: string; text: string }> {
  const url = `${origin}/robots.txt`;
  let response: HttpResponse;
  try {
    response = await redirects()(fetch)({
      url,
      method: 'GET',
      headers: {},
      maxBodySize: MAX_DOWNLOAD_BYTES,
      wantsBody: ({ status }) => status < 300,
    });
  } catch (error) {
    if (error instanceof TooManyRedirects) return { url, text: '' };
    throw error;
  }
  if (response.status >= 500 || response.status === 408) throw statusFailure(response);
  return { url: response.url, text: robotsText(response.body) };
}

function nextTrouble({ store, options }: CopyContext, failure: Failure, last: Trouble | undefined): Trouble {
  const kind = failure.kind === 'server' ? 'server' : 'network';
  const tries = (last?.tries ?? 0) + 1;
  const delay = last?.spent ? undefined : options.retry[kind][tries - 1];
  // With its retries used up, robots.txt is fetched again within the first delay tier, so that a task which returns
  // from that tier gets a fresh answer.
  const rest = Math.min(LONGEST_REST_MS, ...options.retry.tiers);
  const wait = delay === undefined ? rest : delay * (1 + store.random.fraction() / 4);
  return {
    kind,
    message: failure.message,
    tries,
    retryAt: Math.ceil(store.clock.now() + wait),
    spent: delay === undefined,
  };
}

function troubleError(origin: string, { kind, message, retryAt, spent }: Trouble): Error {
  const text = `Nothing is fetched from ${origin} until its robots.txt can be read: ${message}`;
  return spent ? new Failure(kind, text) : new Postponed(retryAt, text);
}

async function pack(
  store: RowStore,
  key: RowKey,
  text: string,
  expiresAt: number,
): Promise<{ packed: string; rest?: string }> {
  const packed = deflateSync(text).toString('base64');
  if (packed.length <= PART_LENGTH) return { packed };
  const rest = store.random.token();
  await swapRow(store, { pk: key.pk, sk: rest }, undefined, packed.slice(PART_LENGTH), expiresAt);
  return { packed: packed.slice(0, PART_LENGTH), rest };
}

async function unpack(store: RowStore, key: RowKey, { packed, rest }: NonNullable<CopyRow['held']>): Promise<string> {
  const more = rest && (await readRow<string>(store, { pk: key.pk, sk: rest }))?.value;
  return inflateSync(Buffer.from(packed + (more ?? ''), 'base64')).toString();
}
