const LENGTH = 200;

/** The start of fetched text on one line, for an error. It ends at a whole word, since half a secret is not masked. */
export function excerpt(text: string): string {
  const line = text
    .slice(0, 4 * LENGTH)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
  if (line.length <= LENGTH && text.length <= 4 * LENGTH) return line || '(nothing)';
  return `${line.slice(0, LENGTH).replace(/[^\s"'<>,]*$/, '')}…`;
}

/** The first characters as they are, less a last word that goes on beyond them and might be a secret. */
export function startOf(text: string, length = LENGTH): string {
  const start = [...text.slice(0, 2 * length)].slice(0, length).join('');
  return /[!-~]/.test(text.charAt(start.length)) ? start.replace(/(?:(?!["'<>,])[!-~])+$/, '…') : start;
}
