/** For a link on a page or in a sitemap. A longer one is taken for a trap, and is counted and left out. */
export const MAX_URL_LENGTH = 4096;

/** Further links on one page are counted and left out. */
export const MAX_LINKS_A_PAGE = 50_000;

/** For a URL that a user gives or a redirect leads to, which has to fit a task's row and a record's key. */
const MAX_URL_CHARS = 16_384;

/** Written out, since `toLocaleString` would make every command load ICU's number formats as it starts. */
export const URL_LIMIT = 'the limit of 16,384 characters';

/** It is measured as it is sent, with its escapes. */
export const fitsUrlLimit = (url: string): boolean => (URL.parse(url)?.href.length ?? 0) <= MAX_URL_CHARS;
