// XML as JSON. Elements become fields, attributes `@name`, and text beside either `#text`. Every value is text.
// saxes reads no DTD and fetches nothing, so only XML's own five entities and character references are ever expanded.

import { SaxesParser } from 'saxes';
import { messageOf } from '../../base/errors.js';
import { excerpt } from '../../base/excerpt.js';
import { Failure } from '../../base/failures.js';
import type { PartLimit } from '../../base/part-limits.js';
import type { JsonObject, JsonValue } from '../../base/records/json.js';

/** A repeated element adds a list to its level, and JSON may have 256 levels. */
const MAX_DEPTH = 120;
const NOT_SPACE = /[^ \t\r\n]/;

interface OpenElement {
  fields: Map<string, JsonValue>;
  /** Its text, in the runs that child elements cut it into. */
  runs: string[];
}

const withoutPrefix = (name: string): string => name.slice(name.indexOf(':') + 1);

/** An attribute keeps its prefix if another of the element's attributes has the same name. */
function attributeFields(attributes: Record<string, string>): Map<string, JsonValue> {
  const fields = new Map<string, JsonValue>();
  for (const [name, value] of Object.entries(attributes)) {
    if (name === 'xmlns' || name.startsWith('xmlns:')) continue;
    const short = withoutPrefix(name);
    fields.set(`@${short in attributes || fields.has(`@${short}`) ? name : short}`, value);
  }
  return fields;
}

function jsonOf({ fields, runs }: OpenElement): JsonValue {
  const isLayout = runs.length > 1 && !runs.some((run) => NOT_SPACE.test(run));
  const text = isLayout ? '' : runs.join('');
  if (fields.size === 0) return text;
  if (NOT_SPACE.test(text)) fields.set('#text', text);
  return Object.fromEntries(fields);
}

function addChild({ fields, runs }: OpenElement, name: string, value: JsonValue): void {
  const earlier = fields.get(name);
  if (Array.isArray(earlier)) earlier.push(value);
  else fields.set(name, earlier === undefined ? value : [earlier, value]);
  runs.push('');
}

/** Gives an object whose one field is the root element. It throws a `Failure`. */
export function parseXml(text: string, limit: PartLimit): JsonObject {
  const document: OpenElement = { fields: new Map(), runs: [''] };
  const open = [document];
  const current = (): OpenElement => open.at(-1) ?? document;
  function addText(part: string): void {
    const { runs } = current();
    runs[runs.length - 1] += part;
  }

  const parser = new SaxesParser();
  parser.on('doctype', (doctype) => {
    if (doctype.includes('<!ENTITY'))
      throw new Failure('fatal', 'The XML declares entities of its own. Weir expands none, since that is unsafe.');
  });
  let parts = 0;
  function countPart(): void {
    if (++parts > limit.most) throw limit.exceeded();
  }
  parser.on('opentagstart', countPart);
  parser.on('attribute', countPart);
  parser.on('opentag', ({ attributes }) => {
    if (open.length > MAX_DEPTH)
      throw new Failure('fatal', `XML is nested deeper than the limit of ${MAX_DEPTH} levels.`);
    open.push({ fields: attributeFields(attributes), runs: [''] });
  });
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.on('closetag', ({ name }) => {
    const value = jsonOf(open.pop() ?? document);
    addChild(current(), withoutPrefix(name), value);
  });
  try {
    // Templates often leave white space before the declaration.
    parser.write(text.trimStart()).close();
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw new Failure(
      'parse',
      `The body is not well-formed XML, at ${excerpt(messageOf(error))} It starts: ${excerpt(text)}`,
    );
  }
  return Object.fromEntries(document.fields);
}
