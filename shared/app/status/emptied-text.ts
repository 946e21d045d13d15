import { formatShare } from '../../base/display.js';
import type { EmptiedField } from '../../engine/state/summary.js';

const NAMED = 5;

export function describeEmptied(fields: readonly EmptiedField[]): string {
  const each = fields
    .slice(0, NAMED)
    .map(({ field, fill, usualFill }) => `${field} (${formatShare(fill)} filled, usually ${formatShare(usualFill)})`);
  return `Mostly null now: ${each.join(', ')}${fields.length > NAMED ? ` and ${fields.length - NAMED} more` : ''}.`;
}

export function emptiedAdvice(source: string, weir: (...words: string[]) => string): string {
  const [look, accept] = [weir('preview', source), weir('fields', source, '--accept')];
  return `The source may have changed. Look with ${look} and mend the rules, or accept it with ${accept}.`;
}
