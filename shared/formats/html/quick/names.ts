// A page uses few names, over and over. Cutting one out of the page and hashing it costs more than recognising it.

const SLOTS = 1024;
/** V8 copies a slice this short. A longer one would keep its whole page in memory. */
const LONGEST_KEPT = 12;

/** Gives `meaningOf` the name that stands between two places in a page. */
export function nameReader<T>(meaningOf: (name: string) => T): (html: string, from: number, to: number) => T {
  const names = new Array<string>(SLOTS).fill('');
  const meanings = new Array<T>(SLOTS);
  return (html, from, to) => {
    const length = to - from;
    const slot = (html.charCodeAt(from) * 37 + html.charCodeAt(to - 1) * 11 + length * 131) % SLOTS;
    const known = names[slot] as string;
    if (known.length === length && standsAt(known, html, from)) return meanings[slot] as T;
    const name = html.slice(from, to);
    const meaning = meaningOf(name);
    if (length <= LONGEST_KEPT) [names[slot], meanings[slot]] = [name, meaning];
    return meaning;
  };
}

/** For a short name this is quicker than `startsWith`. */
export function standsAt(name: string, html: string, from: number): boolean {
  for (let i = 0; i < name.length; i++) if (name.charCodeAt(i) !== html.charCodeAt(from + i)) return false;
  return true;
}
