// Finds the list of records in a JSON or XML document.
import { isJsonObject, type JsonObject, type JsonValue } from '../../base/records/json.js';
import type { Step } from '../../base/records/path.js';
import { pathText, plainName } from '../../sources/offers.js';

export interface RecordsPlace {
  /** Absent if the body itself is the list, or the one record. */
  path: string | undefined;
  /** The document is one record, and no list. */
  isSingle?: boolean;
  /** The paths of other lists of objects, or of the object around the list, which might be meant instead. */
  others: string[];
}

interface FoundList {
  steps: Step[];
  items: JsonValue[];
}

const MAX_DEPTH = 6;
const LIST_NAME =
  /^(data|results?|items?|records?|rows?|values?|entries|entry|content|elements|objects|list|edges|nodes|hits|docs|documents|features|resources|(hydra)?member|children|collection|contents)$/;
/** Lists that come beside the records. */
const SIDE_NAME =
  /^(errors?|warnings?|notices?|links?|included|includes|linked|sideloads?|facets?|aggregations|buckets|columns|headers|schema|sort|filters?|meta|metadata|pagination|paging|pages|suggestions|breadcrumbs|context)$/;

function listsIn(value: JsonValue, steps: Step[], isXml: boolean): FoundList[] {
  if (Array.isArray(value)) return [{ steps, items: value }];
  if (!isJsonObject(value) || steps.length >= MAX_DEPTH) return [];
  // In XML, a list of one looks like any other element.
  const own = isXml && steps.length > 1 ? [{ steps, items: [value] }] : [];
  return [...own, ...Object.entries(value).flatMap(([name, inner]) => listsIn(inner, [...steps, name], isXml))];
}

const singular = (word: string): string => word.replace(/ies$/, 'y').replace(/(?<=ss|x|ch|sh)es$|(?<!s)s$/, '');

/** Whether a name is that of the URL's resource, in the singular or the plural. */
export const namesResource = (name: string, resource: string | undefined): boolean =>
  resource !== undefined && singular(plainName(name)) === singular(plainName(resource));

/** An object such as `{"a1": {…}, "b2": {…}}`, whose values are alike. */
function isMapOfRecords(value: JsonValue | undefined): value is JsonObject {
  if (!isJsonObject(value)) return false;
  const [first, ...rest] = Object.values(value);
  const isAlike = (other: JsonValue): boolean =>
    isJsonObject(other) && isJsonObject(first) && Object.keys(first).some((name) => Object.hasOwn(other, name));
  return rest.length > 0 && rest.every(isAlike);
}

export function findRecords(body: JsonValue, resource: string | undefined, isXml: boolean): RecordsPlace {
  if (Array.isArray(body)) {
    // Some APIs answer with a pair: what they say about the page, and its records.
    const isPair = body.length === 2 && isJsonObject(body[0]) && Array.isArray(body[1]);
    return { path: isPair ? '[1]' : undefined, others: [] };
  }
  const namesOf = ({ steps }: FoundList): string[] => steps.map((step) => plainName(String(step)));
  const isNamed = (list: FoundList): boolean =>
    namesOf(list)
      .slice(-1)
      .some((name) => LIST_NAME.test(name) || namesResource(name, resource));
  const isAside = (list: FoundList): boolean =>
    namesOf(list).some((name) => SIDE_NAME.test(name) && !namesResource(name, resource));
  const hasObjects = ({ items }: FoundList): boolean => items.some(isJsonObject);
  const rank = (list: FoundList): number[] => [
    Number(isXml && list.items.length > 1 && hasObjects(list)),
    Number(isNamed(list) && (hasObjects(list) || list.items.length === 0)),
    Number(hasObjects(list)),
    Number(isNamed(list)),
    list.items.length,
    -list.steps.length,
  ];
  const byRank = (a: FoundList, b: FoundList): number =>
    rank(b)
      .map((score, at) => score - (rank(a)[at] ?? 0))
      .find((difference) => difference !== 0) ?? 0;
  const [best, ...rest] = listsIn(body, [], isXml)
    .filter((list) => !isAside(list))
    .sort(byRank);
  const others = (lists: FoundList[]): string[] =>
    lists.filter((list) => hasObjects(list) && (!isXml || list.items.length > 1)).map(({ steps }) => pathText(steps));

  const [root] = isXml && isJsonObject(body) ? Object.keys(body) : [];
  const inner = isJsonObject(body) ? Object.keys(body).find((name) => LIST_NAME.test(name.toLowerCase())) : undefined;
  const content = isJsonObject(body) && inner !== undefined ? body[inner] : body;
  const prefix = inner === undefined ? '' : `[${JSON.stringify(inner)}]`;
  if (!isXml && !(best && isNamed(best) && best.steps.length <= (inner ? 2 : 1)) && isMapOfRecords(content))
    return { path: `$${prefix}.*`, others: [] };
  // A list within something that has an id is more likely its tags or its lines than the records.
  const hasId = isJsonObject(content) && ['id', 'uuid'].some((name) => Object.hasOwn(content, name));
  if (
    best === undefined ||
    (hasId && !isNamed(best) && best.items.length < 2) ||
    (hasId && !isNamed(best) && !hasObjects(best))
  ) {
    const single = root ?? (isJsonObject(content) ? inner : undefined);
    return { path: single && pathText([single]), isSingle: true, others: others(best ? [best, ...rest] : []) };
  }
  const whole = hasId && !isNamed(best) ? [inner ? pathText([inner]) : '$'] : [];
  return { path: pathText(best.steps), others: [...whole, ...others(rest)] };
}
