// A page uses few names, over and over. Cutting one out of the page and hashing it costs more than recognising it.

const SLOTS = 4096;

/**
 * V8 keeps one copy of each property's key. It tells two such strings apart without reading them, and unlike a slice
 * they do not keep a whole page in memory.
 */
export const interned = (name: string): string => Object.keys({ [name]: 0 })[0] as string;

/** Gives `meaningOf` the name that stands between two places in a page, and remembers what the shorter ones mean. */
export function nameReader<T>(
  meaningOf: (name: string) => T,
  longestKept: number,
): (html: string, from: number, to: number) => T {
  const names = new Array<string>(SLOTS).fill('');
  const meanings = new Array<T>(SLOTS);
  return (html, from, to) => {
    const length = to - from;
    const ends = html.charCodeAt(from) * 37 + html.charCodeAt(to - 1) * 11;
    const slot = (ends + html.charCodeAt(from + (length >> 1)) * 521 + length * 131) % SLOTS;
    const known = names[slot] as string;
    if (known.length === length && standsAt(known, html, from)) return meanings[slot] as T;
    if (length > longestKept) return meaningOf(html.slice(from, to));
    names[slot] = interned(html.slice(from, to));
    meanings[slot] = meaningOf(names[slot]);
    return meanings[slot];
  };
}

/** For a short name this is quicker than `startsWith`. */
export function standsAt(name: string, html: string, from: number): boolean {
  for (let i = 0; i < name.length; i++) if (name.charCodeAt(i) !== html.charCodeAt(from + i)) return false;
  return true;
}
