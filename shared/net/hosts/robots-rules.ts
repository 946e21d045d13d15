import robotsParser from 'robots-parser';
import { decodeText } from '../../base/decode-text.js';

/** RFC 9309 asks a crawler to read at least this much. */
const MAX_ROBOTS_BYTES = 500 * 1024;

export interface RobotsRules {
  allows(url: URL): boolean;
  crawlDelayMs: number;
}

// The package's types describe an ES module, and it is a CommonJS one.
const parse = robotsParser as unknown as typeof robotsParser.default;

/** What browsers say of themselves, and a crawler repeats in order to be served like one. */
const BROWSER_PARTS = new Set(
  `mozilla applewebkit khtml gecko chrome headlesschrome chromium crios safari version mobile firefox fxios edg edge edga
  edgios opr opera presto msie trident konqueror samsungbrowser build ubuntu`.split(/\s+/),
);

/** Where a user agent names its own product, from the surest sign to the weakest. */
const PRODUCT_SIGNS = [
  /\bcompatible; *([a-z][\w-]*)/g,
  /^(\w[\w-]*)/g,
  /(?<![\w.-])([\w-]*(?:bot|crawler|spider))(?=[/;)]|$)/g,
  /(?<![\w.-])([a-z][\w-]*)\/v?\d/g,
  /\/[\d.]+ ([a-z][\w-]*)/g,
];

/**
 * The name that a robots.txt knows us by: `weir` in `weir/1.0`, and `acme` in `Mozilla/5.0 (compatible; Acme/2)` or
 * `Mozilla/5.0 (X11) Chrome/120 Safari/537.36 Acme/2`. A browser's own user agent gives its first word.
 */
export function productToken(userAgent = 'weir'): string {
  const text = userAgent.toLowerCase().replace(/https?:\/\/[^\s;)]*/g, '');
  const names = PRODUCT_SIGNS.flatMap((sign) => [...text.matchAll(sign)].map((match) => match[1] as string));
  return names.find((name) => !BROWSER_PARTS.has(name)) ?? /[\w-]+/.exec(text)?.[0] ?? 'weir';
}

/** The part of a robots.txt that counts. A line that the limit cuts is dropped, since it would say something else. */
export function robotsText(body: Buffer): string {
  const head = body.subarray(0, MAX_ROBOTS_BYTES + 1);
  const end = body.length > MAX_ROBOTS_BYTES ? Math.max(0, head.lastIndexOf(10), head.lastIndexOf(13)) : body.length;
  return decodeText(body.subarray(0, end));
}

export function sitemapsOf(text: string): string[] {
  return [...text.matchAll(/^[ \t]*sitemap[ \t]*:[ \t]*([^\s#]+)/gim)].map((match) => match[1] as string);
}

export function robotsRules(text: string, token: string): RobotsRules {
  const rules = linesFor(text, token).map((line) => unifyEscapes(line).replace(/\$(?=[^\s#])/g, '%24'));
  const parsed = parse('/robots.txt', ['user-agent: *', ...rules].join('\n'));
  const seconds = parsed.getCrawlDelay(token) ?? 0;
  return {
    allows({ pathname, search, href }) {
      if (rules.length === 0) return true;
      // The library would drop a question mark with nothing after it.
      const target = unifyEscapes(pathname + (search || (href.endsWith('?') ? '?&' : '')));
      const literal = target.replace(/[*$[\]^`{|}\\]/g, (char) => `%${char.charCodeAt(0).toString(16)}`);
      // The dot keeps a path that starts with two slashes from being read as a host.
      return parsed.isAllowed(`/.${literal}`, token) !== false;
    },
    crawlDelayMs: seconds > 0 && Number.isFinite(seconds) ? seconds * 1000 : 0,
  };
}

/**
 * The rules of the groups that name `token`, or with none, of those for `*`. The library would copy every rule for every
 * agent, let any line end a run of agents, and overlook a last group that has no rules.
 */
function linesFor(text: string, token: string): string[] {
  const groups = new Map<string, string[]>();
  const agents = new Set<string>();
  let inRules = false;
  for (const line of text.split(/[\r\n]+/)) {
    const agent = /^\s*user-agent\s*:\s*(\*|[\w-]*)/i.exec(line)?.[1]?.toLowerCase();
    if (agent !== undefined) {
      if (inRules) agents.clear();
      inRules = false;
      if (agent !== token && agent !== '*') continue;
      agents.add(agent);
      groups.set(agent, groups.get(agent) ?? []);
    } else if (/^\s*(allow|disallow|crawl-delay)\s*:/i.test(line)) {
      inRules = true;
      for (const name of agents) groups.get(name)?.push(line);
    }
  }
  return groups.get(token) ?? groups.get('*') ?? [];
}

/** `%7E` and `~` are one character to a rule (RFC 9309, section 2.2.2). */
function unifyEscapes(text: string): string {
  return text.replaceAll("'", '%27').replace(/%([0-7][0-9a-f])/gi, (escaped, hex: string) => {
    const char = String.fromCharCode(Number.parseInt(hex, 16));
    return /[\w.~-]/.test(char) ? char : escaped;
  });
}
