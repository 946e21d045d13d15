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
