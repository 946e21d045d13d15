// Fetched text stays text: nothing in it may read as markup, in CommonMark or in GitHub's dialect.

/** An underscore within a word is never emphasis, and `<` before a space is never a tag. */
const MARKUP = /[\\*`[\]~]|<(?! )|&(?=#?\w{1,32};)|_(?<![a-z\d]_(?=[a-z\d]))/gi;
const BARE_URL = /(?::\/\/|www\.)[^ \n]*/gi;
const BLOCK_START = /^(?:[>|]|#(?=#{0,5}(?: |$))|\+(?= |$)|-(?=[-|: ]|$)|=(?==*$)|:(?=-))/;
const ITEM_NUMBER = /^(\d{1,9})(?=[.)](?: |$))/;

// Most texts have nothing to escape, and a plain test shows that several times as soon as a replacement does.
const MAY_BE_MARKUP = /[\\*`[\]~<&_]/;
const MAY_BE_URL = /:\/\/|www\./i;
const MAY_START_BLOCK = /^[>|#+=:\d-]/;
const MAY_END_URL = /[()\\& <>`|]/;

export const escapeText = (text: string): string => (MAY_BE_MARKUP.test(text) ? text.replace(MARKUP, '\\$&') : text);

/**
 * Outside a link, GitHub's dialect makes one of a bare URL up to the next space. That would swallow markup, or a
 * backslash and so set free the character that it escapes. Such a URL gets an escape in its start, and stays text.
 * `touchesMarkup` says that markup follows the text with no space between.
 */
export function escapeBareUrls(escaped: string, touchesMarkup: boolean): string {
  if (!MAY_BE_URL.test(escaped)) return escaped;
  return escaped.replace(BARE_URL, (url: string, at: number) =>
    /[\\|]/.test(url) || (touchesMarkup && at + url.length === escaped.length)
      ? url.replace(/:(?=\/\/)|(?<=www)\./gi, '\\$&')
      : url,
  );
}

/** Keeps a line of a paragraph from starting a heading, list, quote, rule or table. */
export const escapeLineStart = (line: string): string =>
  MAY_START_BLOCK.test(line) ? line.replace(BLOCK_START, '\\$&').replace(ITEM_NUMBER, '$1\\') : line;

export const escapeUrl = (url: string): string =>
  MAY_END_URL.test(url) ? url.replace(/[()\\]|&(?=#?\w{1,32};)/g, '\\$&').replace(/[ <>`|]/g, encodeURIComponent) : url;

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
