import { formatCount, formatUsd } from '../../shared/base/display.js';
import {
  type Billed,
  type BillLine,
  billLines,
  PRICE_REGION,
  PRICES_OF,
  priceOf,
} from '../../shared/store/meter/prices.js';
import type { Output } from './output.js';

export interface Bill {
  /** `run`, `plan`, `idle` or `monitoring`, with whatever names it. */
  subject: { of: string; source?: string; run?: string };
  title: string;
  basis: 'metered' | 'estimated';
  used: Partial<Billed>;
  assumptions: Record<string, number | string>;
  /** The assumptions in words. */
  notes: string[];
}

const PER: Record<number, string> = { 1: 'each', 1e6: 'a million', [2 ** 30]: 'a GB' };

function table(lines: BillLine[], usd: number): string[] {
  const rows = [
    ...lines.map((line) => [
      line.label,
      line.quantity < 100 ? String(Number(line.quantity.toPrecision(3))) : formatCount(line.quantity),
      `${formatUsd(line.price)} ${PER[line.per]}`,
      formatUsd(line.usd),
    ]),
    ['Total', '', '', formatUsd(usd)],
  ];
  const width = (at: number): number => Math.max(...rows.map((row) => row[at]?.length ?? 0));
  return rows.map((row) =>
    `  ${row.map((cell, at) => (at === 1 ? cell.padStart(width(at)) : cell.padEnd(width(at)))).join('  ')}`.trimEnd(),
  );
}

export function printBill(out: Output, { subject, title, basis, used, assumptions, notes }: Bill): Promise<void> {
  const [lines, usd] = [billLines(used), priceOf(used)];
  const prices = `Prices of ${PRICES_OF} in ${PRICE_REGION}, with no free tier. Storage and data transfer are left out.`;
  return out.result(
    { ...subject, basis, usd, pricesOf: PRICES_OF, region: PRICE_REGION, assumptions, lines },
    [`${title}: ${formatUsd(usd)}, ${basis}`, ...table(lines, usd), ...notes, prices].join('\n'),
  );
}
