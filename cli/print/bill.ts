import type { PricedBill } from '../../shared/app/estimate/bills.js';
import { formatCount, formatUsd } from '../../shared/base/display.js';
import type { Output } from './output.js';

const PER: Record<number, string> = { 1: 'each', 1e6: 'a million', [2 ** 30]: 'a GB' };

function table({ lines, usd }: PricedBill): string[] {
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

export function printBill(out: Output, bill: PricedBill): Promise<void> {
  const { subject, title, basis, assumptions, notes, lines, usd, pricesOf, region } = bill;
  const prices = `Prices of ${pricesOf} in ${region}, with no free tier. Storage and data transfer are left out.`;
  return out.result(
    { ...subject, basis, usd, pricesOf, region, assumptions, lines },
    [`${title}: ${formatUsd(usd)}, ${basis}`, ...table(bill), ...notes, prices].join('\n'),
  );
}
