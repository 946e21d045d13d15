// A source as `weir init <url>` drafts it, and the config file that holds it. Field names, errors and addresses come
// from the server, so each is written in a way that keeps it text.
import { Document } from 'yaml';
import { oneLine } from '../../base/terminal-text.js';
import { mapStrings } from '../../base/tree.js';
import type { Format } from '../workspace/starters.js';

/** Keys of a source, as a config writes them. */
export type Settings = Record<string, unknown>;

/** Some keys, under the sentences that say how they were found. Either may be missing. */
export interface Finding {
  settings?: Settings | undefined;
  notes?: string[] | undefined;
  /** What was not proven. It is shown in the terminal too. */
  unsure?: string[] | undefined;
}

export interface Draft {
  name: string;
  /** Such as "a feed". */
  kind: string;
  findings: Finding[];
}

/** Escapes `${`, so that a server cannot make the config read a variable. */
export function literal<T extends Settings>(settings: T): T {
  return mapStrings(settings, (text) => text.replaceAll('${', () => '$${')) as T;
}

const entriesOf = ({ settings = {} }: Finding): [string, unknown][] =>
  Object.entries(settings).filter(([, value]) => value !== undefined);

export const settingsOf = (findings: readonly Finding[]): Settings => Object.fromEntries(findings.flatMap(entriesOf));

const INTRO = '`weir check` checks this file, `weir run` runs it and `weir cat` prints the rows.';
const MAX_COMMENT_CHARS = 600;
/** JSON leaves these as they are, and YAML or JavaScript would take them for a line's end or refuse them. */
const UNSAFE = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
const asJson = (value: unknown): string => JSON.stringify(value).replace(UNSAFE, escaped);
const isPlain = (text: string): boolean => /^[ -~]*$/.test(text);

function asYaml(value: unknown): string {
  if (!isPlain(JSON.stringify(value)) || JSON.stringify(value).includes('\\n')) return asJson(value);
  // Within a list, a value is quoted as it must be in any place on one line.
  const list = new Document([value], { flow: true }).toString({ lineWidth: 0 });
  return list.trim().slice(1, -1).trim();
}

function linesOf(
  { settings = {}, notes = [], unsure = [] }: Finding,
  mark: string,
  write: (entry: [string, unknown]) => string,
): string[] {
  const comments = [...notes, ...unsure.map((text) => `Unsure: ${text}`)];
  return [
    ...comments.map((text) => `${mark} ${oneLine(text.slice(0, MAX_COMMENT_CHARS)).replace(UNSAFE, escaped)}`),
    ...entriesOf({ settings }).map(write),
  ];
}

/** JSON has no comments. */
export function configText({ name, findings }: Draft, format: Format, project: string, schema: string): string {
  if (format === 'json') {
    return `${JSON.stringify({ $schema: schema, name: project, sources: { [name]: settingsOf(findings) } }, null, 2)}\n`;
  }
  const body = (indent: string, mark: string, write: (entry: [string, unknown]) => string): string =>
    findings
      .flatMap((finding) => linesOf(finding, mark, write))
      .map((line) => indent + line)
      .join('\n');
  if (format === 'yaml') {
    return `# yaml-language-server: $schema=${schema}
# ${INTRO}
name: ${asYaml(project)}

sources:
  ${asYaml(name)}:
${body('    ', '#', ([key, value]) => `${key}: ${asYaml(value)}`)}
`;
  }
  return `// ${INTRO}
import { defineConfig } from '@weir-data/weir';

export default defineConfig({
  name: ${asJson(project)},
  sources: {
    ${asJson(name)}: {
${body('      ', '//', ([key, value]) => `${key}: ${asJson(value)},`)}
    },
  },
});
`;
}
