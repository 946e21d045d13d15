// One refresh for the whole fleet. A worker that finds no usable token in the row takes its lease, asks the server,
// and stores the answer before anyone uses it; the others wait for that write.
//
//   no usable token ──take──► leased ──store──► usable
//          ▲                    │ renewed while the server is slow
//          └── released, or run out because its holder died
//
// A refresh token may work only once, so the lease for one lasts as long as its answer is waited for. A holder that is
// merely stalled therefore keeps it, and nobody presents the token that it has spent.
//
// A crash between the server's answer and the write loses a rotated refresh token, which no client can prevent. The
// next holder presents the previous one, which is why most servers honour it for a short while.
import { Postponed } from '../../base/failures.js';
import { changeRow, type RowStore, readRow, swapRow } from '../../store/change-row.js';
import { isAhead, MAX_SKEW_MS } from '../../store/ports/clock.js';
import type { Worker } from '../../store/ports/store.js';
import { type Client, type Grant, REFRESH_WAIT_MS, requestGrant } from './token-endpoint.js';
import { type AccessToken, type Tokens, vaultFor } from './token-vault.js';

interface TokenRow {
  locked?: string | undefined;
  lease?: { holder: string; worker?: string | undefined; until: number } | undefined;
}

/** With a `worker`, the lease of one that is known to be dead is taken over at once. */
export type TokenStore = RowStore & { worker?: Worker | undefined };

const LEASE_MS = 10_000;
const POLL_MS = 100;
/** After this long behind another worker's lease, a task goes back to its lane, where it can be stopped. */
const LONGEST_WAIT_MS = 15_000;
const MAX_EARLY_MS = 60_000;

export function isFresh(access: AccessToken | undefined, now: number): access is AccessToken {
  return access !== undefined && now < (access.renewAt ?? Number.POSITIVE_INFINITY);
}

/** Gives a function that finds or obtains a token other than `rejected`. Call it once at a time. */
export function sharedToken(client: Client, store: TokenStore): (rejected?: string) => Promise<AccessToken> {
  const { clock, worker } = store;
  const leaseMs = LEASE_MS + (client.auth.refreshToken ? REFRESH_WAIT_MS : 0);
  const vault = vaultFor(client.auth);
  const scope = `scope ${client.auth.scope ?? ''}`;
  /** An answer that is not yet in the table. It may hold the only live refresh token, so it outlasts a failed write. */
  let unsaved: { grant: Grant; access: AccessToken; holder: string; spent: string | undefined } | undefined;

  function learn(...secrets: (string | undefined)[]): void {
    for (const secret of secrets) if (secret) client.redactor.learn(secret);
  }

  function isHeld({ lease }: TokenRow = {}): boolean {
    const now = clock.now();
    if (lease === undefined || lease.until <= now || isAhead(lease.until - leaseMs, now, MAX_SKEW_MS)) return false;
    return lease.worker === undefined || !worker?.isDead(lease.worker);
  }

  function setLease(holder: string, until: number | undefined): Promise<unknown> {
    const lease = until === undefined ? undefined : { holder, worker: worker?.id, until };
    return changeRow<TokenRow>(store, vault.key, (row) =>
      row?.lease?.holder === holder ? { ...row, lease } : undefined,
    );
  }

  async function holdLease(holder: string, signal: AbortSignal): Promise<void> {
    for (await clock.sleep(LEASE_MS / 4, signal); !signal.aborted; await clock.sleep(LEASE_MS / 4, signal)) {
      // A renewal that fails is made good by the next.
      await setLease(holder, clock.now() + leaseMs).catch(() => undefined);
    }
  }

  async function save(): Promise<void> {
    if (!unsaved) return;
    const { grant, access, holder, spent } = unsaved;
    await changeRow<TokenRow>(store, vault.key, (row) => {
      const tokens = vault.unlock(row?.locked);
      // Another worker took over and has moved the chain on.
      if (tokens.refresh !== spent) return undefined;
      const refresh = spent === undefined ? undefined : (grant.refreshToken ?? spent);
      const locked = vault.lock({ access: { ...tokens.access, [scope]: access }, refresh, basic: grant.basic });
      return { locked, lease: row?.lease?.holder === holder ? undefined : row?.lease };
    });
    unsaved = undefined;
  }

  async function refresh(tokens: Tokens, holder: string): Promise<AccessToken | undefined> {
    const done = new AbortController();
    const holding = holdLease(holder, done.signal);
    try {
      const grant = await requestGrant(client, tokens.refresh, tokens.basic);
      learn(grant.accessToken, grant.refreshToken);
      const life = grant.lifetimeMs;
      const access = {
        token: grant.accessToken,
        renewAt: life && clock.now() + life - Math.min(MAX_EARLY_MS, life / 10),
      };
      unsaved = { grant, access, holder, spent: tokens.refresh };
      await save().catch(save);
      return access;
    } catch (error) {
      // With an answer still to save, the lease keeps the others from presenting a spent refresh token.
      if (unsaved) throw error;
      await setLease(holder, undefined);
      // A worker that took over from this one may have spent the refresh token, and left a new one.
      const row = await readRow<TokenRow>(store, vault.key);
      if (vault.unlock(row?.value.locked).refresh !== tokens.refresh) return undefined;
      throw error;
    } finally {
      done.abort();
      await holding;
    }
  }

  return async (rejected) => {
    await save();
    for (let waited = 0; ; ) {
      const row = await readRow<TokenRow>(store, vault.key);
      const tokens = vault.unlock(row?.value.locked);
      const access = tokens.access[scope];
      learn(access?.token, tokens.refresh);
      if (isFresh(access, clock.now()) && access.token !== rejected) return access;
      if (isHeld(row?.value)) {
        if (waited >= LONGEST_WAIT_MS)
          throw new Postponed(clock.now(), 'Another worker is asking for an access token.');
        waited += POLL_MS;
        await clock.sleep(POLL_MS);
        continue;
      }
      const lease = { holder: store.random.token(), worker: worker?.id, until: clock.now() + leaseMs };
      const leased = await swapRow(store, vault.key, row, { ...row?.value, lease });
      const granted = leased && (await refresh(tokens, lease.holder));
      if (granted) return granted;
    }
  };
}
