// Digests of what a source asks its origin for. A cursor or an ETag is valid only for the request that produced it.

import { digest } from '../../base/digest.js';
import type { Redactor, SourceOptions } from '../../base/options/source-options.js';
import { canonicalJson } from '../../base/records/fingerprint.js';
import { toJson } from '../../base/records/json.js';
import { mapStrings } from '../../base/tree.js';
import { VERSION } from '../../base/version.js';
import type { Source } from '../../sources/source.js';
import type { RequestDigest } from '../state/head.js';

/** What the redactor puts in a credential's place. */
const LABEL = /\$\{[^}]*\}|\[redacted\]/g;

/** Credentials are left out, since a new token asks for the same data. So is Weir's own version. */
export function requestDigest({ traits: { asks } }: Source, options: SourceOptions, redactor: Redactor): RequestDigest {
  const { headers, hooksDigest, transform } = options;
  const digestOf = (settings: unknown): string => {
    const withoutCredentials = mapStrings(settings ?? null, (text) => redactor.data(text).replace(LABEL, ''));
    return digest(canonicalJson(toJson(withoutCredentials))).slice(0, 10);
  };
  const written = Object.entries(headers).filter(([, value]) => value !== `weir/${VERSION}`);
  const loose = [Object.fromEntries(written), asks?.loose ?? null, hooksDigest ?? null];
  return { fixed: digestOf(asks?.fixed), loose: digestOf(transform ? [...loose, transform] : loose) };
}

/** Stores from 0.1.0 have no digest, and so nothing to compare with. */
export function requestChanged(stored: RequestDigest | undefined, current: RequestDigest): boolean {
  return stored !== undefined && (stored.fixed !== current.fixed || stored.loose !== current.loose);
}
