const LENGTH = 200;
/**
 * How much text is masked before it is cut. A long token that starts in the excerpt ends within this, however it is
 * escaped.
 */
const MASKED_LENGTH = 65_536;
/** The last word of a text. It matches only ASCII, since some scripts have no spaces between words. */
const LAST_WORD = /(?:(?!["'<>,])[!-~])+$/;

const firstChars = (text: string, count: number): string => [...text.slice(0, 2 * count)].slice(0, count).join('');

/** The start of fetched text on one line, for an error. It ends at a whole word, since half a secret is not masked. */
export function excerpt(text: string): string {
  const line = text
    .slice(0, 4 * LENGTH)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
  if (line.length <= LENGTH && text.length <= 4 * LENGTH) return line || '(nothing)';
  return `${line.slice(0, LENGTH).replace(LAST_WORD, '')}…`;
}

/** The first characters as they are, less a last word that goes on beyond them and might be a secret. */
export function startOf(text: string, length = LENGTH): string {
  const start = firstChars(text, length);
  return /[!-~]/.test(text.charAt(start.length)) ? start.replace(LAST_WORD, '…') : start;
}

/** The first characters of a text. Secrets are masked before the cut, so none is left half visible. */
export function maskedStartOf(text: string, mask: (text: string) => string): string {
  return firstChars(mask(text.slice(0, MASKED_LENGTH)), LENGTH);
}
