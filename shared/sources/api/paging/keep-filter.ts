// Some servers build a next link from the page number alone, so that it leads into the unfiltered list.
import { withQuery } from '../../../net/wire/query.js';

const POSITION = /^(?:p|pg|paged?|page(?:no|num|number|index|offset)|offset|skip|start|start(?:at|index))$/;
const NUMBER_IN_PATH = /\/(?:page|offset)[/=-]?\d+\/?$/i;
const OPAQUE_NAME = /cursor|token|after|before|marker|continu|scroll|pageinfo|session|signature/;
/** A value this long, if the config did not give it, may be an opaque cursor that encodes the whole query. */
const OPAQUE_LENGTH = 24;

const plainName = (name: string): string => name.toLowerCase().replace(/[^a-z]/g, '');
const isPosition = (name: string, value: string): boolean => POSITION.test(plainName(name)) && /^\d+$/.test(value);

/** The params of the list's first request that the link lacks. An opaque cursor may stand for them all. */
export function lostParams(link: string, firstUrl: string): string[] {
  const [{ pathname, searchParams: given }, first] = [new URL(link), new URL(firstUrl)];
  const configured = first.searchParams;
  const isNumbered = NUMBER_IN_PATH.test(pathname) || [...given].some(([name, value]) => isPosition(name, value));
  const isOpaque = [...given].some(
    ([name, value]) => !configured.has(name) && (OPAQUE_NAME.test(plainName(name)) || value.length >= OPAQUE_LENGTH),
  );
  if (!isNumbered || isOpaque) return [];

  // A server may write `tag=a&tag=b` back as `tag[0]=a&tag[1]=b`, or keep only one of the two.
  const stem = (name: string): string => name.replace(/\[\d*\]$/, '');
  const countIn = (query: URLSearchParams, name: string): number =>
    [...query].filter(([other, value]) => stem(other) === stem(name) && value !== '').length;
  const lost = [...configured].filter(
    ([name, value]) => !isPosition(name, value) && countIn(given, name) < countIn(configured, name),
  );
  return [...new Set(lost.map(([name]) => name))];
}

/** Adds the lost params back to the link. A link to another origin gets none, since one may be a credential. */
export function keepFilter(link: string, firstUrl: string): string {
  const { origin, searchParams } = new URL(firstUrl);
  if (new URL(link).origin !== origin) return link;
  return withQuery(
    link,
    lostParams(link, firstUrl).map((name) => [name, searchParams.getAll(name)]),
  );
}
