// A shell is a page that scripts are meant to fill. It has no text beyond a title, or a notice that asks for scripts.
import type { Outline } from '../../../formats/html/outline.js';

/** A notice that asks for scripts spells "JavaScript" in Latin letters in nearly every language. */
const ASKS_FOR_SCRIPTS = /script|\bJS\b|скрипт|脚本|スクリプト|스크립트/i;
const PLACEHOLDER = /^.{0,40}(…|\.\.\.)$|^loading$/i;
const LONGEST_NOTICE = 250;

const isNotice = (text: string): boolean => text.length <= LONGEST_NOTICE && ASKS_FOR_SCRIPTS.test(text);

export const isBlank = (text: string): boolean => text === '' || PLACEHOLDER.test(text);

export function isShell({ sparse, heading, title }: Outline): boolean {
  if (sparse === undefined) return false;
  const { text, fallback, hasObjects } = sparse;
  if (fallback !== '' && !isNotice(fallback)) return false;
  // A short page may well be about JavaScript, and then it has a heading.
  if (isNotice(text) && heading === '' && !ASKS_FOR_SCRIPTS.test(title)) return !hasObjects || /javascript/i.test(text);
  if (isBlank(text)) return fallback !== '' || !hasObjects;
  return text === title && fallback !== '';
}
