// Where a client's tokens are kept: one row, encrypted under the secret that the config holds, so that a copy of the
// table gives nothing away. The row belongs to no source: those that share a client share its refresh token, and
// `weir reset` must not lose it. A new `refreshToken` in the config names a new row.

import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { tokenKey } from '../../store/layout.js';
import type { RowKey } from '../../store/ports/table.js';

export interface AccessToken {
  token: string;
  /** Epoch milliseconds, a little before the server's own expiry. */
  renewAt?: number | undefined;
}

/** A server's answer to a request for a token. */
export interface Grant {
  accessToken: string;
  /** Present if the server gave one, which then replaces the last. */
  refreshToken?: string | undefined;
  lifetimeMs?: number | undefined;
  /** Whether the server took the client's secret in a header, so that the next request starts with that. */
  basic: boolean;
}

export interface Tokens {
  /** By scope. */
  access: Record<string, AccessToken>;
  refresh?: string | undefined;
  basic: boolean;
}

export interface Vault {
  key: RowKey;
  lock(tokens: Tokens): string;
  unlock(locked: string | undefined): Tokens;
}

const CIPHER = 'aes-256-gcm';

/** `configured` is the config's secret, `client` says whose tokens they are, and `refreshToken` is the first one. */
export function createVault(configured: string | Buffer, client: string, refreshToken?: string): Vault {
  const derive = (use: string): Buffer => Buffer.from(hkdfSync('sha256', configured, client, use, 32));
  const secret = derive('weir token key v1');
  return {
    key: tokenKey(derive('weir token row v1').toString('hex', 0, 16)),
    lock(tokens) {
      const nonce = randomBytes(12);
      const cipher = createCipheriv(CIPHER, secret, nonce);
      const text = Buffer.concat([cipher.update(JSON.stringify(tokens)), cipher.final()]);
      return Buffer.concat([nonce, cipher.getAuthTag(), text]).toString('base64');
    },
    unlock(locked) {
      if (locked === undefined) return { access: {}, refresh: refreshToken, basic: false };
      const bytes = Buffer.from(locked, 'base64');
      const decipher = createDecipheriv(CIPHER, secret, bytes.subarray(0, 12)).setAuthTag(bytes.subarray(12, 28));
      return JSON.parse(Buffer.concat([decipher.update(bytes.subarray(28)), decipher.final()]).toString());
    },
  };
}
