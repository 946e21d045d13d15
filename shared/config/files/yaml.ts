import { isPair, isScalar, parseDocument, visit, type YAMLError } from 'yaml';
import { UsageError } from '../../base/errors.js';
import { positionOf } from '../saved-text.js';
import { numberAsWritten } from './numbers.js';

/** Enough for any config written by hand, and few enough that aliases of aliases cannot fill the memory. */
const MOST_ALIASES = 10_000;

const FAULTS: Partial<Record<YAMLError['code'], string>> = {
  DUPLICATE_KEY: 'this key is here twice; remove one',
  TAB_AS_INDENT: 'YAML is indented with spaces, and this line has a tab',
  MULTIPLE_DOCS: 'a config is one YAML document; remove this "---"',
};

/** Hints for common mistakes: characters that come with pasted text, and values that YAML reads as its own syntax. */
function hintFor(line: string): string {
  if (line.startsWith('```')) return '; remove the ``` lines';
  if (line.includes('\u00a0')) return '; this line has a no-break space, so type its spaces again';
  if (/[{[].*[^"']\$\{/.test(line)) return '; inside { } or [ ], put ${...} in quotes';
  return /(:\s+|-\s+|[[,]\s*)[*@]/.test(line) ? '; put a value that starts with * or @ in quotes' : '';
}

export function readYaml(text: string, name: string): unknown {
  const fault = (offset: number, message: string): UsageError => {
    const position = positionOf(text, offset);
    const line = text.split('\n')[Number.parseInt(position, 10) - 1] ?? '';
    return new UsageError(`${name}:${position}: ${message}${hintFor(line)}`);
  };
  // Messages leave out the line itself, which may hold a credential.
  const document = parseDocument(text, { merge: true, prettyErrors: false, logLevel: 'error' });
  const [first] = [...document.errors, ...document.warnings];
  if (first) throw fault(first.pos[0], FAULTS[first.code] ?? first.message);

  const anchors = new Set<string | undefined>();
  visit(document, {
    Alias(_, alias) {
      if (!anchors.has(alias.source)) throw fault(alias.range?.[0] ?? 0, 'no anchor of this name comes before it');
    },
    Value(_, node, ancestors) {
      anchors.add(node.anchor);
      if (!isScalar(node) || typeof node.value !== 'number' || node.source === undefined) return;
      const under = ancestors.filter(isPair).at(-2)?.key;
      node.value = numberAsWritten(node.source, node.value, isScalar(under) && under.value);
    },
  });
  return document.toJS({ maxAliasCount: MOST_ALIASES });
}
