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
import { changeRow, readRow, swapRow } from '../../store/change-row.js';
import {
  isHeld,
  type Lease,
  type Leased,
  type LeaseHolder,
  newLease,
  releaseLease,
  whileLeased,
} from '../../store/lease.js';
import type { AccessToken, Grant, Tokens, Vault } from './token-vault.js';

interface TokenRow extends Leased {
  locked?: string | undefined;
}

/** With a `worker`, the lease of one that is known to be dead is taken over at once. */
export type TokenStore = Omit<LeaseHolder, 'tuning'>;

/** Where a kind of token comes from, and where it is kept. */
export interface TokenIssuer {
  vault: Vault;
  /** Tells this access token from the others in the vault. */
  scope: string;
  /** How much longer than usual the lease lasts, for an answer that cannot be asked for again. */
  waitMs?: number;
  /** Called with each token that this worker comes to know, for it to be masked. */
  learn?(token: string): void;
  /** Asks the server. Only the holder of the lease calls it. */
  request(held: Tokens): Promise<Grant>;
}

const LEASE_MS = 10_000;
const POLL_MS = 100;
/** After this long behind another worker's lease, a task goes back to its lane, where it can be stopped. */
const LONGEST_WAIT_MS = 15_000;
const MAX_EARLY_MS = 60_000;

export function isFresh(access: AccessToken | undefined, now: number): access is AccessToken {
  return access !== undefined && now < (access.renewAt ?? Number.POSITIVE_INFINITY);
}

/** A token that is renewed a little before its end, if it has one. */
export function accessToken(token: string, lifetimeMs: number | undefined, now: number): AccessToken {
  return { token, renewAt: lifetimeMs && now + lifetimeMs - Math.min(MAX_EARLY_MS, lifetimeMs / 10) };
}

/** Gives a function that finds or obtains a token other than `rejected`. Call it once at a time. */
export function sharedToken(issuer: TokenIssuer, store: TokenStore): (rejected?: string) => Promise<AccessToken> {
  const { clock } = store;
  const { vault, scope, waitMs = 0 } = issuer;
  const leaseMs = LEASE_MS + waitMs;
  const holder = { ...store, tuning: { leaseMs, watchMs: LEASE_MS / 4, renewAfterMs: 0 } };
  /** An answer that is not yet in the table. It may hold the only live refresh token, so it outlasts a failed write. */
  let unsaved: { grant: Grant; access: AccessToken; lease: Lease; spent: string | undefined } | undefined;

  function learn(...secrets: (string | undefined)[]): void {
    for (const secret of secrets) if (secret) issuer.learn?.(secret);
  }

  async function save(): Promise<void> {
    if (!unsaved) return;
    const { grant, access, lease, spent } = unsaved;
    await changeRow<TokenRow>(store, vault.key, (row) => {
      const tokens = vault.unlock(row?.locked);
      // Another worker took over and has already rotated the refresh token again.
      if (tokens.refresh !== spent) return undefined;
      const refresh = spent === undefined ? undefined : (grant.refreshToken ?? spent);
      const locked = vault.lock({ access: { ...tokens.access, [scope]: access }, refresh, basic: grant.basic });
      return { locked, lease: row?.lease?.token === lease.token ? undefined : row?.lease };
    });
    unsaved = undefined;
  }

  async function refresh(tokens: Tokens, lease: Lease): Promise<AccessToken | undefined> {
    try {
      const grant = await issuer.request(tokens);
      learn(grant.accessToken, grant.refreshToken);
      const access = accessToken(grant.accessToken, grant.lifetimeMs, clock.now());
      unsaved = { grant, access, lease, spent: tokens.refresh };
      // One failed write is tried again at once, since the answer may not be given twice.
      await save().catch(save);
      return access;
    } catch (error) {
      // With an answer still to save, the lease keeps the others from presenting a spent refresh token.
      if (unsaved) throw error;
      await releaseLease(store, { key: vault.key, lease });
      // A worker that took over from this one may have spent the refresh token, and left a new one.
      const row = await readRow<TokenRow>(store, vault.key);
      if (vault.unlock(row?.value.locked).refresh !== tokens.refresh) return undefined;
      throw error;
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
      if (isHeld(row?.value, store, leaseMs)) {
        if (waited >= LONGEST_WAIT_MS)
          throw new Postponed(clock.now(), 'Another worker is asking for an access token.');
        waited += POLL_MS;
        await clock.sleep(POLL_MS);
        continue;
      }
      const lease = newLease(holder);
      const leased = await swapRow(store, vault.key, row, { ...row?.value, lease });
      const granted = leased && (await whileLeased(holder, { key: vault.key, lease }, () => refresh(tokens, lease)));
      if (granted) return granted;
    }
  };
}
