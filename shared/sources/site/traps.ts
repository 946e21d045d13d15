// Some sites have no last page. These limits end a walk through one, and what they cut off is counted.

/**
 * The depth limit if the config has no `maxDepth`. In depth-first order, an ordinary page can be as many links from the
 * start as the site has pages.
 */
export const MAX_DEPTH = { breadth: 1000, depth: 100_000 };

const MAX_SEGMENTS = 32;
const MAX_REPEATS = 3;
/** Dates, tiles and ids repeat by chance, as in `/2001/01/01/01/01`, so in a path this short numbers do not count. */
const SHORT_PATH = 8;

/** True of `/a/b/a/b/a/b/a/b` and `?x=1&x=1&x=1&x=1`, which relative links make on a server that answers any URL. */
export function isGrowing({ pathname, search }: URL): boolean {
  const segments = pathname.split('/').slice(1);
  const telling = segments.length > SHORT_PATH ? segments : segments.filter((part) => !/^\d+$/.test(part));
  return segments.length > MAX_SEGMENTS || repeats(telling) || repeats(search.slice(1).split('&'));
}

function repeats(parts: string[]): boolean {
  if (parts.length <= MAX_REPEATS) return false;
  return parts.sort().some((part, at) => part === parts[at + MAX_REPEATS]);
}
