import { changeRow, type RowStore } from '../../store/change-row.js';
import { allowanceKey } from '../../store/layout.js';

/** A limit that all workers share. A crash can waste some of it, but it is never exceeded. */
export interface Allowance {
  /** Gives as many as are left, up to `wanted`. */
  take(wanted: number): Promise<number>;
  giveBack(unused: number): Promise<void>;
  /** What the last `take` left. */
  left(): number;
}

interface Drawn {
  /** The run or walk that it is for. */
  period: number;
  used: number;
}

const BOUNDLESS: Allowance = { take: async (wanted) => wanted, giveBack: async () => {}, left: () => Infinity };

export function allowance(
  store: RowStore,
  source: string,
  of: 'requests' | 'pages',
  period: number,
  limit: number | undefined,
): Allowance {
  if (limit === undefined) return BOUNDLESS;
  const key = allowanceKey(source, of);
  let left = limit;
  return {
    left: () => left,
    async take(wanted) {
      let granted = 0;
      await changeRow<Drawn>(store, key, (row) => {
        const used = row === undefined || row.period < period ? 0 : row.period > period ? limit : row.used;
        granted = Math.max(0, Math.min(wanted, limit - used));
        left = limit - used - granted;
        return granted === 0 ? undefined : { period, used: used + granted };
      });
      return granted;
    },
    async giveBack(unused) {
      if (unused <= 0) return;
      await changeRow<Drawn>(store, key, (row) =>
        row?.period === period ? { period, used: row.used - unused } : undefined,
      );
    },
  };
}
