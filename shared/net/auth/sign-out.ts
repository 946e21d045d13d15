import { unescape as percentDecode } from 'node:querystring';

/** As a word of its own, so that `/catalog-outlet` and `/design-outdoors` are ordinary pages. */
const SIGN_OUT = /(?<![a-z])(?:user|do)?(?:(?:log|sign)[-_ +]?out|log[-_ ]?off)(?![a-z])/i;

/** Whether asking for this path and query is likely to end the session. */
export function isSignOut(pathAndQuery: string): boolean {
  const words = percentDecode(pathAndQuery).replace(/([a-z])([A-Z])/g, '$1 $2');
  return SIGN_OUT.test(words);
}
