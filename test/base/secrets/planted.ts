// Secrets of every kind, and a search for them.
import { createHash } from 'node:crypto';
import { gunzipSync } from 'node:zlib';
import { isGzip } from '../../../shared/net/wire/decompress.js';

const KINDS = [
  ...['header', 'cookie', 'query', 'path', 'body', 'feed', 'bearer', 'basic', 'keyHeader', 'keyParam'],
  ...['client', 'refresh', 'issuedAccess', 'issuedRefresh', 'proxy', 'listLogin', 'listedProxy'],
] as const;

type Kind = (typeof KINDS)[number];

/** Every escaping leaves letters and digits alone, so these show through it. Either shows a secret that was cut. */
const halvesOf = (kind: string) => createHash('sha256').update(kind).digest('hex').slice(0, 24).match(/.{12}/g) ?? [];

/** These stand where a URL has no escapes, and the others hold what URLs, JSON, HTML and Markdown each escape. */
const IN_A_URL: Kind[] = ['path', 'feed', 'proxy', 'listLogin', 'listedProxy'];

export const SECRETS = Object.fromEntries(
  KINDS.map((kind) => [kind, halvesOf(kind).join(IN_A_URL.includes(kind) ? '_' : '_+/&=')]),
) as Record<Kind, string>;

/** What base64 makes of the text at each of the three offsets, less the ends that depend on its neighbours. */
const inBase64 = (text: string) => ['', '.', '..'].map((before) => btoa(before + text).slice(4, -4));

function unpacked(content: Buffer | string): string {
  return (typeof content !== 'string' && isGzip(content) ? gunzipSync(content) : content).toString('latin1');
}

export const ALL_KINDS = [...KINDS];

/** The kinds of secret of which the content holds a half: plain, escaped, in base64 or gzipped. */
export function secretsIn(content: Buffer | string): Kind[] {
  const text = unpacked(content);
  return KINDS.filter((kind) =>
    halvesOf(kind).some((half) => [half, ...inBase64(half)].some((form) => text.includes(form))),
  );
}

/** A line for each place that holds a secret, with the text around the first. */
export function leaksIn(places: Iterable<readonly [string, Buffer | string]>): string[] {
  return [...places].flatMap(([place, content]) =>
    secretsIn(content).map((kind) => {
      const text = unpacked(content);
      const at = Math.max(...halvesOf(kind).map((half) => text.indexOf(half)));
      return `${kind} in ${place}: ${text.slice(Math.max(0, at - 60), at + 40)}`;
    }),
  );
}
