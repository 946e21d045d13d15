// XML cannot show that one element is a list of one, nor that no element is an empty list. `records` says so.
import { distance } from 'fastest-levenshtein';
import { isJsonObject, type JsonValue } from '../../../base/records/json.js';
import { compilePath, withValueAt } from '../../../base/records/path.js';

const ERROR = /^(?:errors?|fault|exception)$/i;

/** Whether `name` is absent because the list is empty, and not because it is misspelt or the reply is an error. */
function isEmptyList(parent: JsonValue, name: string): boolean {
  if (!isJsonObject(parent)) return typeof parent === 'string' && parent.trim() === '';
  return !Object.entries(parent).some(([other, value]) => {
    const isAlike = distance(other.toLowerCase(), name.toLowerCase()) <= 1;
    return isAlike || (ERROR.test(other) && value !== '') || (Array.isArray(value) && isJsonObject(value[0]));
  });
}

/** The document with a list at `records`, or as it is if the path does not fit it. */
export function withListAt(records: string | undefined, document: JsonValue): JsonValue {
  const steps = records === undefined ? undefined : compilePath(records.replace(/\[\*\]$/, '')).steps;
  if (!steps?.length) return document;
  let value = document;
  for (const [depth, step] of steps.entries()) {
    const inner: JsonValue | undefined =
      typeof value === 'object' && value !== null && Object.hasOwn(value, step) ? Reflect.get(value, step) : undefined;
    if (inner === undefined) {
      // The root element must be there. An element further up may be absent only if what is there is empty.
      const mayLack = depth > 0 && (depth === steps.length - 1 || value === '');
      return mayLack && isEmptyList(value, String(step)) ? withValueAt(document, steps, []) : document;
    }
    value = inner;
  }
  return Array.isArray(value) ? document : withValueAt(document, steps, value === '' ? [] : [value]);
}
