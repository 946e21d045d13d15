// Fetched text stays text: nothing in it may read as markup, in CommonMark or in GitHub's dialect.

/** An underscore within a word is never emphasis, and `<` before a space is never a tag. */
const MARKUP = /[\\*`[\]~]|<(?! )|&(?=#?\w{1,32};)|_(?<![a-z\d]_(?=[a-z\d]))/gi;
const BARE_URL = /(?::\/\/|www\.)[^ \n]*/gi;
const BLOCK_START = /^(?:[>|]|#(?=#{0,5}(?: |$))|\+(?= |$)|-(?=[-|: ]|$)|=(?==*$)|:(?=-))/;
const ITEM_NUMBER = /^(\d{1,9})(?=[.)](?: |$))/;

export const escapeText = (text: string): string => text.replace(MARKUP, '\\$&');

/**
 * Outside a link, GitHub's dialect makes one of a bare URL up to the next space. That would swallow markup, or a
 * backslash and so set free the character that it escapes. Such a URL gets an escape in its start, and stays text.
 * `touchesMarkup` says that markup follows the text with no space between.
 */
export function escapeBareUrls(escaped: string, touchesMarkup: boolean): string {
  return escaped.replace(BARE_URL, (url: string, at: number) =>
    /[\\|]/.test(url) || (touchesMarkup && at + url.length === escaped.length)
      ? url.replace(/:(?=\/\/)|(?<=www)\./gi, '\\$&')
      : url,
  );
}

/** Keeps a line of a paragraph from starting a heading, list, quote, rule or table. */
export const escapeLineStart = (line: string): string => line.replace(BLOCK_START, '\\$&').replace(ITEM_NUMBER, '$1\\');

export const escapeUrl = (url: string): string =>
  url.replace(/[()\\]|&(?=#?\w{1,32};)/g, '\\$&').replace(/[ <>`|]/g, encodeURIComponent);

/** A run of backticks that is longer than any in the code. */
export function fenceFor(code: string, least: number): string {
  let length = least;
  if (code.includes('`')) for (const [run] of code.matchAll(/`+/g)) length = Math.max(length, run.length + 1);
  return '`'.repeat(length);
}

export function codeSpan(code: string): string {
  const fence = fenceFor(code, 1);
  const pad = code.startsWith('`') || code.endsWith('`') ? ' ' : '';
  return fence + pad + code + pad + fence;
}
