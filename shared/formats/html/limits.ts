// The limits on a page. Past any of them, a page takes time or memory out of all proportion to its size.
import { Failure } from '../../base/failures.js';

export const MAX_NESTING = 1024;
export const MAX_ELEMENTS = 500_000;
export const MAX_ATTRIBUTES = 1000;
/** Start tags, end tags and comments. */
export const MAX_TAGS = 1_000_000;
/** A step is about one look at an element. A page needs this many only if the same ones are gone over and over. */
export const MAX_STEPS = 50_000_000;
/** No record is larger than this, and quotes within quotes make every line longer. */
export const MAX_MARKDOWN_CHARS = 15_000_000;
/** Nested matches each give the same text, and every link repeats the page's base. */
export const MAX_GIVEN_CHARS = 50_000_000;

export function overLimit(limit: number, what: string): Failure {
  return new Failure('fatal', `The page is over Weir's limit of ${limit.toLocaleString('en')} ${what}.`);
}

/** Adds to a count, and throws once that is past the limit. */
export type Counter = (more?: number) => void;

export function counter(limit: number, what: string): Counter {
  let count = 0;
  return (more = 1) => {
    count += more;
    if (count > limit) throw overLimit(limit, what);
  };
}

export const stepCounter = (work: string): Counter => counter(MAX_STEPS, `steps to ${work}`);
