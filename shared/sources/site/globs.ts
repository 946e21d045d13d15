import picomatch from 'picomatch';

/**
 * A `?` that a `=` follows begins a query. One before a `*` or a name, as in `/search?*` and `/shop/?*`, is read both
 * as that and as one character of the path. Any other is one character, as in `/v?/docs`.
 */
const QUERY_MARK = /\?(?=.*=)|\?(?=[*a-z])/i;
const ONLY_A_QUERY = /\?.*=/;

/** Why a pattern could never match a path, if it could not. */
export function pathGlobFault(glob: string): string | undefined {
  if (/^[a-z]+:\/\//i.test(glob)) return 'expected a pattern over the path, with no scheme or host';
  if (!/^[/*{]/.test(glob)) return 'expected a pattern that starts with / or *, such as /products/**';
  if (glob.split('{').length !== glob.split('}').length) return 'expected a pattern whose braces pair up';
  if (glob.split('[').length !== glob.split(']').length) return 'expected a pattern whose brackets pair up';
  return undefined;
}

export interface HostPattern {
  /** The hostname as a URL spells it, perhaps with `*`. */
  hostname: string;
  /** If the port or the protocol is absent, any matches. */
  port: string | undefined;
  protocol: string | undefined;
}

/** Reads `shop.example`, `*.shop.example`, `shop.example:8080` or `https://shop.example`. */
export function parseHostPattern(text: string): HostPattern | undefined {
  const [, scheme, name = '', port] = /^(?:(https?):\/\/)?(\[[^\]]+\]|[^/:?#@\s]+)(?::(\d+))?\/?$/i.exec(text) ?? [];
  const hostname = URL.parse(`http://${name}/`)?.hostname;
  return name && hostname ? { hostname, port, protocol: scheme && `${scheme.toLowerCase()}:` } : undefined;
}

export function hostPatternFault(text: string): string | undefined {
  return parseHostPattern(text) ? undefined : 'expected a host, such as shop.example or *.shop.example';
}

/** Tests a URL's path against any of the patterns. If a query follows the path, patterns with a `=` or a query see that too. */
export function pathMatcher(globs: readonly string[]): (pathAndQuery: string) => boolean {
  const fitsPath = anyOf(globs.filter((glob) => !ONLY_A_QUERY.test(glob)));
  const fitsWithQuery = anyOf(
    globs.filter((glob) => glob.includes('=') || QUERY_MARK.test(glob)).map(withLiteralQuery),
  );
  return (text) => {
    const mark = text.indexOf('?');
    if (mark < 0) return fitsPath(text);
    const path = text.slice(0, mark);
    // A slash in a value would end what `*` matches.
    return fitsPath(path) || fitsWithQuery(path + text.slice(mark).replaceAll('/', '%2F'));
  };
}

/** Makes the mark that begins a pattern's query literal, and spells the slashes after it as `pathMatcher` does. */
function withLiteralQuery(glob: string): string {
  const mark = glob.search(QUERY_MARK);
  return mark < 0 ? glob : `${glob.slice(0, mark)}[?]${glob.slice(mark + 1).replaceAll('/', '%2F')}`;
}

/** Tests a text as it is sent, and with its escapes decoded. */
function anyOf(globs: readonly string[]): (text: string) => boolean {
  const patterns = globs.map((glob) => toRegExp(acrossFolders(glob)));
  const matches = (text: string): boolean => patterns.some((pattern) => pattern.test(text));
  return (text) => matches(text) || (patterns.length > 0 && text.includes('%') && matches(decoded(text)));
}

/** Tests a host or parameter name, in any case, against any of the patterns. */
export function nameMatcher(globs: readonly string[]): (name: string) => boolean {
  const patterns = globs.map((glob) => toRegExp(glob.toLowerCase().replace(/[[\]]/g, '\\$&')));
  return (name) => patterns.some((pattern) => pattern.test(name.toLowerCase()));
}

/** `*.pdf`, `/docs/**.pdf` and `/docs**` are meant to match at any depth, which a shell's glob would not do. */
function acrossFolders(glob: string): string {
  return (
    (glob.includes('/') ? glob : `**/${glob}`)
      .replace(/(?<=\/)\*\*(?=[^/*,}])/g, '**/*')
      .replace(/(?<=[^/*{,])\*\*/g, '{*,*/**/*}{,/}')
      // After a leading slash, picomatch would want at least one folder.
      .replace(/^\/(?=\*\*\/)/, '')
  );
}

function toRegExp(glob: string): RegExp {
  // These are common in URLs, and picomatch would give them their meaning in a regular expression.
  const literal = glob.replace(/[()|+]/g, '\\$&');
  return picomatch.makeRe(literal, { dot: true, noextglob: true, nonegate: true, windows: false });
}

function decoded(path: string): string {
  try {
    return decodeURI(path);
  } catch {
    // A path with a malformed escape is matched as it was sent.
    return path;
  }
}
