// Holds what readers see against the rows that the origin's changes must give.
import { follow, glob, type SeenRow } from './readers.js';

export interface Terms {
  /** Whether every run has been completed. Until then only the rows that a reader has seen before are due. */
  settled: boolean;
  /** A `compact` or an `erase` is unfinished, so a glob may see one and the same row in two files. */
  rewriting?: boolean;
}

export interface Findings {
  rows: number;
  lost: string[];
  repeated: string[];
  faults: string[];
  /** Rows that a glob saw twice during a rewrite. */
  doubled: number;
}

const keyOf = (change: string) => change.split(' ')[0];

/** `owed` grows as the origin changes. */
export function auditor(root: string, source: string, owed: readonly string[]) {
  const seqs = new Map<string, number>();
  const seen = { glob: new Set<string>(), follow: new Set<string>() };
  /** Keys whose rows may go, and once settled must have gone. */
  const erased = new Set<string>();

  function audit({ settled, rewriting = false }: Terms): Findings {
    const [lost, repeated, faults] = [new Set<string>(), new Set<string>(), new Set<string>()];
    const known = new Set(owed);
    const views = { glob: glob(root, source), follow: follow(root, source) };
    let doubled = 0;

    for (const reader of ['glob', 'follow'] as const) {
      for (const fault of views[reader].faults) faults.add(fault);
      const found = new Map<string, SeenRow>();
      for (const row of views[reader].rows) {
        const { change, seq, key } = row;
        const twin = found.get(change);
        if (twin?.seq === seq && rewriting && reader === 'glob') doubled++;
        else if (twin) repeated.add(change);
        else if ((seqs.get(change) ?? seq) !== seq) faults.add(`${source}: the seq of "${change}" has changed`);
        if (!known.has(change)) faults.add(`${source}: the origin never made the change "${change}"`);
        if (settled && erased.has(key)) faults.add(`${source}: the erased key ${key} has a row`);
        found.set(change, row);
        if (!twin) seqs.set(change, seq);
        seen[reader].add(change);
      }
      const numbers = new Set([...found.values()].map(({ seq }) => seq));
      if (numbers.size < found.size) faults.add(`${source}: two rows share a seq`);
      for (const change of settled ? owed : seen[reader])
        if (!found.has(change) && !erased.has(keyOf(change))) lost.add(change);
    }

    const newest = new Map<string, number>();
    for (const change of owed.filter((change) => seqs.has(change))) {
      const [key, seq] = [keyOf(change), seqs.get(change) as number];
      if (seq < (newest.get(key) ?? 0)) faults.add(`${source}: "${change}" has a lower seq than the change before it`);
      newest.set(key, seq);
    }
    return { rows: views.follow.rows.length, lost: [...lost], repeated: [...repeated], faults: [...faults], doubled };
  }

  return { audit, erased };
}
