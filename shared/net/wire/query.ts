// Edits to a URL's query that leave every other byte of it as it was, since a server may have signed it.

/** Sets each parameter in place of any of the same name. An empty list takes one out. */
export function withQuery(url: string, params: Iterable<readonly [name: string, values: readonly string[]]>): string {
  const changes = new Map(params);
  if (changes.size === 0) return url;
  const [, base = '', query = ''] = /^([^?#]*)(?:\?([^#]*))?/.exec(url) ?? [];
  const pairs = query ? query.split('&').filter((pair) => !changes.has(nameOf(pair))) : [];
  for (const [name, values] of changes) for (const value of values) pairs.push(`${encode(name)}=${encode(value)}`);
  return pairs.length > 0 ? `${base}?${pairs.join('&')}` : base;
}

function nameOf(pair: string): string {
  return new URLSearchParams(pair).keys().next().value ?? '';
}

/** Through a buffer, since half a surrogate pair has no escape. */
function encode(text: string): string {
  return encodeURIComponent(Buffer.from(text).toString());
}
