// Where proxies come from. Their URLs hold passwords, so a list stays in the worker's memory, and rows name ids.
import { unescape as percentDecode } from 'node:querystring';
import { decodeText } from '../../base/decode-text.js';
import { digest } from '../../base/digest.js';
import { Failure } from '../../base/failures.js';
import type { Send } from '../../base/http.js';
import { redirects } from '../layers/redirects.js';
import { declaredEncoding } from '../wire/charset.js';

/** The scores of all of a source's proxies must fit one row. */
export const MAX_PROXIES = 1_000;
const MAX_LIST_BYTES = 4 * 2 ** 20;

export interface NamedProxy {
  id: string;
  url: string;
  /** Safe to show. */
  host: string;
}

/**
 * Gives each proxy an id that is safe to store. A gateway's exits may differ only in user or password, but no password
 * goes into an id, even as a digest.
 */
export function namedProxies(urls: readonly string[]): NamedProxy[] {
  const seen = new Map<string, number>();
  return [...new Set(urls.map((url) => new URL(url).href))].sort().map((url) => {
    const { origin, username, host } = new URL(url);
    const name = `${origin} ${username}`;
    const repeat = seen.get(name) ?? 0;
    seen.set(name, repeat + 1);
    return { id: digest(`${name} ${repeat}`).slice(0, 10), url, host };
  });
}

function withLogin(address: string, user: unknown, password: unknown): string {
  if (!user) return address;
  const login = `${encodeURIComponent(String(user))}:${encodeURIComponent(String(password ?? ''))}@`;
  return address.replace(/^(\w+:\/\/)?/, (scheme) => scheme + login);
}

function urlOfLine(line: string): string | undefined {
  const [, address, user, password] = /^([^:@/\s]+:\d+):([^:\s]+):(\S*)$/.exec(line) ?? [];
  const written = address ? withLogin(address, user, password) : line;
  const hasScheme = written.includes('://');
  if (!hasScheme && !/:\d+$/.test(written)) return undefined;
  const url = URL.parse(hasScheme ? written : `http://${written}`);
  return url && /^https?:$/.test(url.protocol) && url.pathname === '/' ? url.href : undefined;
}

function lineOfItem(item: unknown): string {
  if (typeof item !== 'object' || item === null) return String(item);
  const { url, protocol = 'http', host, ip, port, username, password } = item as Record<string, unknown>;
  if (!url && !(host ?? ip)) return '';
  return withLogin(String(url ?? `${protocol}://${host ?? ip}:${port}`), username, password);
}

function linesOf(text: string): string[] {
  try {
    const body: unknown = JSON.parse(text);
    const items: unknown = Array.isArray(body) ? body : Object.values(body ?? {}).find(Array.isArray);
    return Array.isArray(items) ? items.map(lineOfItem) : [];
  } catch {
    // It is not JSON, so it is a list with one proxy on each line.
    return text.split(/[\r\n]+/).filter((line) => !line.trimStart().startsWith('#'));
  }
}

/** Entries that are no HTTP proxy, such as SOCKS ones, are left out. */
export function parseProxyList(text: string): string[] {
  return linesOf(text.trim()).flatMap((line) => urlOfLine(line.trim()) ?? []);
}

/** The one request that cannot go through a proxy. */
export async function fetchProxyList(send: Send, from: string, userAgent: string): Promise<NamedProxy[]> {
  const url = new URL(from);
  const login = url.username && Buffer.from(`${percentDecode(url.username)}:${percentDecode(url.password)}`);
  url.username = url.password = '';
  const headers = { 'user-agent': userAgent, ...(login && { authorization: `Basic ${login.toString('base64')}` }) };
  const response = await redirects()(send)({ url: url.href, method: 'GET', headers, maxBodySize: MAX_LIST_BYTES });
  if (response.status !== 200) throw new Failure('server', `HTTP ${response.status}`);
  const urls = parseProxyList(decodeText(response.body, declaredEncoding(response)));
  if (urls.length === 0) throw new Failure('parse', 'its answer holds no http: or https: proxy');
  return namedProxies(urls.slice(0, MAX_PROXIES));
}
