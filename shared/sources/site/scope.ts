import type { Auth } from '../../base/options/source-options.js';
import { authFacts } from '../../net/auth/registry.js';
import { isSignOut } from '../../net/auth/sign-out.js';
import { type HostPattern, nameMatcher, parseHostPattern, pathMatcher } from './globs.js';
import { normaliser, sentUrl } from './normalise-url.js';
import { routeOf } from './render/route.js';
import { type SiteOptions, startUrls } from './schema.js';
import type { SiteData, SiteTask } from './task.js';

/** Which URLs belong to a site, and what their tasks look like. */
export interface Scope {
  /** The origins of the start URLs or, if there are none, of the sitemaps. */
  readonly origins: readonly string[];
  /** Every other host that the config names in full. */
  readonly hostnames: readonly string[];
  identity(url: URL): string;
  hasOrigin(url: URL): boolean;
  /**
   * Whether the URL's origin differs from one of `origins` only by `https` or `www`. A start URL is likely to have
   * moved there.
   */
  isAlias(url: URL): boolean;
  /** Whether a link to the URL is followed. `origin` is a further origin that is in scope. */
  includes(url: URL, origin: string | undefined): boolean;
  /** A redirect may pass through a path that `include` leaves out, such as one that sets a cookie and leads back. */
  mayPass(url: URL, origin: string | undefined): boolean;
  excludes(url: URL): boolean;
  task(url: URL, depth: number, data?: SiteData): SiteTask;
}

export function siteScope({ start, sitemaps, follow, render, auth }: SiteOptions & { auth?: Auth | undefined }): Scope {
  const { include, exclude = [], hosts = [], ignoreParams = [] } = follow || {};
  const listed = Array.isArray(sitemaps) ? sitemaps : [];
  const origins = new Set((start.length > 0 ? startUrls(start) : listed).map((url) => new URL(url).origin));
  const patterns = hosts.flatMap((host) => parseHostPattern(host) ?? []);
  const hostTests = patterns.map(hostTest);
  const isIncluded = include ? pathMatcher(include) : () => true;
  const isListed = pathMatcher(exclude);
  const isExcluded = authFacts(auth).hasSession ? (path: string) => isListed(path) || isSignOut(path) : isListed;
  const normalised = normaliser(ignoreParams);
  // Only a browser can tell the routes of one document apart.
  const identity = render ? (url: URL) => normalised(url) + routeOf(url) : normalised;
  const urlOf = render ? (url: URL) => sentUrl(url) + routeOf(url) : sentUrl;
  const pathOf = (url: URL): string => url.pathname + url.search + (render ? routeOf(url) : '');
  const hasOrigin = (url: URL): boolean => origins.has(url.origin) || hostTests.some((test) => test(url));
  const mayPass: Scope['mayPass'] = (url, origin) =>
    isHttp(url) && (url.origin === origin || hasOrigin(url)) && !isExcluded(pathOf(url));

  return {
    origins: [...origins],
    hostnames: [...patterns, ...listed.map((url) => new URL(url))]
      .map(({ hostname }) => hostname)
      .filter((name) => !name.includes('*')),
    identity,
    hasOrigin,
    isAlias: (url) => !hasOrigin(url) && [...origins].some((origin) => withoutWww(new URL(origin)) === withoutWww(url)),
    includes: (url, origin) => mayPass(url, origin) && isIncluded(pathOf(url)),
    excludes: (url) => isExcluded(pathOf(url)),
    mayPass,
    task: (url, depth, data) => ({ identity: identity(url), url: urlOf(url), depth, ...(data && { data }) }),
  };
}

export function isHttp({ protocol }: URL): boolean {
  return protocol === 'http:' || protocol === 'https:';
}

function withoutWww({ host }: URL): string {
  return host.replace(/^www\./, '');
}

function hostTest({ hostname, port, protocol }: HostPattern): (url: URL) => boolean {
  const isHostname = nameMatcher([hostname]);
  return (url) =>
    isHostname(url.hostname) &&
    (!protocol || protocol === url.protocol) &&
    (!port || port === (url.port || (url.protocol === 'https:' ? '443' : '80')));
}
