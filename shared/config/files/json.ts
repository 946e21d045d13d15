import jsonc, { type Node, type ParseError } from 'jsonc-parser';
import { UsageError } from '../../base/errors.js';
import { positionOf } from '../saved-text.js';
import { numberAsWritten } from './numbers.js';

const FAULTS: Record<string, string> = {
  InvalidSymbol: 'this is not JSON, which has only numbers, true, false, null and text in straight double quotes',
  InvalidNumberFormat: 'this is not a JSON number',
  PropertyNameExpected: 'expected a key in double quotes',
  ValueExpected: 'expected a value',
  ColonExpected: 'expected a colon',
  CommaExpected: 'expected a comma before this',
  CloseBraceExpected: 'expected }',
  CloseBracketExpected: 'expected ]',
  EndOfFileExpected: 'expected the end of the file',
  UnexpectedEndOfString: 'this text has no closing quote',
  UnexpectedEndOfComment: 'this comment has no end',
  InvalidEscapeCharacter: 'this text has a lone backslash; write \\\\',
};

/** JSON as editors allow it in settings: with comments and trailing commas. */
export function readJson(text: string, name: string): unknown {
  const fault = (offset: number, message: string): UsageError =>
    new UsageError(`${name}:${positionOf(text, offset)}: ${message}`);

  function readObject(properties: Node[], under: unknown): Record<string, unknown> {
    const entries = new Map<string, unknown>();
    for (const { children: [key, value] = [], offset } of properties) {
      if (entries.has(key?.value)) throw fault(offset, `the key "${key?.value}" is here twice; remove one`);
      entries.set(key?.value, value && read(value, key?.value, under));
    }
    return Object.fromEntries(entries);
  }

  function read(node: Node, key?: unknown, under?: unknown): unknown {
    if (node.type === 'object') return readObject(node.children ?? [], key);
    if (node.type === 'array') return node.children?.map((item) => read(item, key, under));
    const written = text.slice(node.offset, node.offset + node.length);
    return node.type === 'number' ? numberAsWritten(written, node.value, under) : node.value;
  }

  const errors: ParseError[] = [];
  const root = jsonc.parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (first && text.startsWith('```', first.offset)) throw fault(first.offset, 'remove the ``` lines');
  if (first) throw fault(first.offset, FAULTS[jsonc.printParseErrorCode(first.error)] ?? 'this is not JSON');
  return root && read(root);
}
