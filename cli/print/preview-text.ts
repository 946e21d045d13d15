import type { Difference, PageDiff } from '../../shared/app/preview/diff.js';
import type { PagePreview } from '../../shared/app/preview/show-page.js';
import { counted, formatCount } from '../../shared/base/display.js';
import { type JsonValue, stringifyJson, toJson } from '../../shared/base/records/json.js';
import { oneLine } from '../../shared/base/terminal-text.js';
import type { CommandContext } from '../context.js';

/** The most that the text shows. `--json` prints all. */
const SHOWN = 20;
const VALUE_CHARS = 200;

function valueText(value: JsonValue | undefined): string {
  const text = value === undefined ? '(absent)' : stringifyJson(value);
  return text.length > VALUE_CHARS ? `${text.slice(0, VALUE_CHARS)}…` : text;
}

function firstOf<T>(items: readonly T[], lines: (item: T) => string | string[]): string[] {
  const rest = items.length > SHOWN ? [`  and ${formatCount(items.length - SHOWN)} more; --json shows all`] : [];
  return [...items.slice(0, SHOWN).flatMap(lines), ...rest];
}

function recordLines({ key, record }: PagePreview['records'][number]): string[] {
  const fields = Object.entries(record).map(([name, value]) => `    ${oneLine(name)}: ${valueText(value)}`);
  return [`  ${key === undefined ? 'no key' : `key ${valueText(key)}`}`, ...fields];
}

export function pageLines({ url, status, records, empty, links, next, counts, notes, error }: PagePreview): string[] {
  const emptyLines = empty.map(
    ({ field, why, ...count }) =>
      `  ${field}${count.of > 1 ? ` (in ${count.empty} of ${count.of})` : ''}: ${oneLine(why)}`,
  );
  return [
    `${oneLine(url)}: ${status === undefined ? 'no response' : `HTTP ${status}`}`,
    ...(error === undefined ? [] : [`A run would get no record: ${oneLine(error)}`]),
    ...notes.map(oneLine),
    ...(error === undefined || records.length > 0
      ? [counted(records.length, 'record'), ...firstOf(records, recordLines)]
      : []),
    ...(empty.length > 0 ? ['Empty fields', ...emptyLines] : []),
    ...(links.length > 0
      ? [`${counted(links.length, 'link')} to follow`, ...firstOf(links, (link) => `  ${oneLine(link)}`)]
      : []),
    ...Object.entries(counts).map(([name, count]) => `${name}: ${formatCount(count)}`),
    ...(error === undefined
      ? [`Next request: ${next ? oneLine(`${next.method} ${next.url} ${next.body ?? ''}`) : 'none'}`]
      : []),
  ];
}

function differenceLines(difference: Difference): string[] {
  const heading = `  ${difference.change} ${valueText(difference.key)}`;
  if (difference.change === 'new') return [`${heading}: ${valueText(difference.record)}`];
  const fields = difference.change === 'changed' ? difference.fields : [];
  return [
    heading,
    ...fields.map(({ field, stored, now }) => `    ${oneLine(field)}: ${valueText(stored)} -> ${valueText(now)}`),
  ];
}

export function diffLines({ url, same, differences, error }: PageDiff): string[] {
  const verdict = error ?? `${formatCount(same)} the same, ${formatCount(differences.length)} different`;
  return [oneLine(`${url}: ${verdict}`), ...firstOf(differences, differenceLines)];
}

/**
 * As `out.result`, but with `--json` a record's numbers keep all their digits. Resolves to false if the reader has
 * gone.
 */
export function printExactly({ flags, out }: CommandContext, value: object, lines: string[]): Promise<boolean> {
  return out.lines(flags.json ? [stringifyJson(toJson(value))] : lines);
}
