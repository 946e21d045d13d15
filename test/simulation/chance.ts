/** Every choice in a simulation comes from one of these, so that a seed decides them all. */
export interface Chance {
  /** In [0, 1). */
  fraction(): number;
  odds(probability: number): boolean;
  /** A whole number, with both ends included. */
  between(least: number, most: number): number;
  /** Each order of magnitude is as likely as the next. */
  span(least: number, most: number): number;
  pick<T>(items: readonly T[]): T;
}

export function seeded(seed: number): Chance {
  let state = Math.imul(seed, 0x2c1b3c6d) ^ 0x5bd1e995;
  const fraction = () => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad) + seed;
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32;
  };
  return {
    fraction,
    odds: (probability) => fraction() < probability,
    between: (least, most) => least + Math.floor(fraction() * (most - least + 1)),
    span: (least, most) => Math.round(least * (most / least) ** fraction()),
    pick: (items) => items[Math.floor(fraction() * items.length)],
  };
}
