/** Who will read a doubt's remedy. */
export interface Reader {
  source: string;
  /** A `weir` command with these words, in backticks, as this reader would type it. */
  weir(...words: string[]): string;
}

export interface Wording {
  /** What was seen, in whole sentences. */
  message: string;
  /** The command or config key that ends the doubt. */
  remedy: string;
}

/** Each kind of doubt, with the function that words it from its facts. Facts are plain JSON, and small. */
export type Catalogue = Record<string, (facts: never, reader: Reader) => Wording>;
