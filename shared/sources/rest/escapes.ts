// How a placeholder's value is written into each part of a request, so that fetched text stays text there.

import { Failure } from '../../base/failures.js';
import { type JsonValue, stringifyJson, textOf } from '../../base/records/json.js';

/** One placeholder in its template. */
export interface Slot {
  name: string;
  /** It is written with a plus, as `{+parent.path}`. */
  isRaw: boolean;
  /** The template's text on each side. */
  before: string;
  after: string;
}

export type Escape = (value: JsonValue, slot: Slot) => string;

/** A server resolves such a segment even if its dots or slashes are escaped. */
const DOT_SEGMENT = /(^|[/\\]|%2f|%5c)(\.|%2e){1,2}($|[/\\]|%2f|%5c)/i;
/** What no URL may hold. A `%` that starts an escape is left, so that a link is not escaped twice. */
const NOT_IN_URL = /[^\w\-.~:/?@!$&'()*+,;=[\]%]+|%(?![\da-f]{2})/gi;
/** A fragment, or the optional part of a URI template, as in `…/comments{/number}`. Neither is sent. */
const LINK_ENDING = /(?:#.*|\{[/?&][\w,*]*\})$/s;
/** Text that means only itself in SQL, SPARQL and the like, within quotes or not. */
const PLAIN_WORD = /^-?[\p{L}\p{N}_]+(?:[-.:@][\p{L}\p{N}_]+)*$/u;

/** Through a buffer, since half a surrogate pair has no escape. */
const percentEncoded = (text: string): string => encodeURIComponent(Buffer.from(text).toString());

export const forUrl: Escape = (value, { name, isRaw, before, after }) => {
  const isLink = isRaw && before === '';
  const text = isLink ? textOf(value).replace(LINK_ENDING, '') : textOf(value);
  // Anywhere else, a `?` would turn the rest of the configured path into a query.
  const mayHaveQuery = after === '' || after.startsWith('&') || before.includes('?');
  if (isLink && !mayHaveQuery && text.includes('?')) {
    throw new Failure('fatal', `{+${name}} has a query, so nothing can follow it. Put params in \`request.params\`.`);
  }
  const path = mayHaveQuery ? text.replace(/\?.*/s, '') : text;
  // These would leave the path that the config gave.
  const leavesPath = isRaw && !before.includes('?') && DOT_SEGMENT.test(path);
  if (leavesPath || /^\.{0,2}$/.test(text)) {
    throw new Failure('fatal', `{${name}} is "${text}", which cannot be part of a URL.`);
  }
  if (!isRaw) return percentEncoded(text);
  const escaped = text.replace(NOT_IN_URL, percentEncoded);
  return mayHaveQuery ? escaped : escaped.replaceAll('?', '%3F');
};

export const forHeader: Escape = (value, { name }) => {
  if (/^[\x20-\x7e]*$/.test(textOf(value))) return textOf(value);
  throw new Failure('fatal', `{${name}} holds characters that cannot go in a header.`);
};

/** Inside a query's own string, as in `user(login: "{parent.login}")`, a value must not be able to end it. */
export const forQueryText: Escape = (value, { isRaw, before }) =>
  !isRaw && isQuoted(before) ? withinQuotes(value) : textOf(value);

const forJson: Escape = (value, { before }) => (isQuoted(before) ? withinQuotes(value) : stringifyJson(value));

const forXml: Escape = (value) => textOf(value).replace(/[<>&"']/g, (character) => `&#${character.charCodeAt(0)};`);

const forUnknownLanguage: Escape = (value, { name }) => {
  if (PLAIN_WORD.test(textOf(value))) return textOf(value);
  throw new Failure(
    'fatal',
    `{${name}} is more than a word or a number, and Weir cannot escape it for this \`request.body\`. If the value is safe there, write {+${name}}.`,
  );
};

/** For `request.body`, whose language only its content type tells. */
export function bodyEscape(contentType = ''): Escape {
  const type = contentType.replace(/;.*/s, '').trim().toLowerCase();
  let write = forUnknownLanguage;
  if (type.endsWith('json')) write = forJson;
  else if (type.endsWith('xml')) write = forXml;
  else if (type.endsWith('form-urlencoded')) write = (value) => percentEncoded(textOf(value));
  return (value, slot) => (slot.isRaw ? textOf(value) : write(value, slot));
}

function isQuoted(before: string): boolean {
  return before.replace(/\\./g, '').split('"').length % 2 === 0;
}

function withinQuotes(value: JsonValue): string {
  return stringifyJson(textOf(value)).slice(1, -1);
}
