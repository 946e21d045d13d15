// Receipts show that what was staged has reached a commit. Whoever stages entries gets a receipt, and each entry carries
// it. The commit that settles the last of those entries lists the receipt. So once staging is empty, a receipt that no
// commit lists stands for entries that were lost, whether their object is missing, cut short or damaged.
import { WeirError } from '../base/errors.js';
import { partition } from '../store/layout.js';
import type { Store } from '../store/ports/store.js';
import type { Commit } from './shard-index.js';
import { type Entry, RECEIPT_CHARS } from './staging.js';

/** Most receipts are in the last few commits, so those are read first. */
const RECENT_COMMITS = 16;

/** Rows store receipts one after another in one string. */
export function* splitReceipts(joined = ''): Iterable<string> {
  for (let at = 0; at < joined.length; at += RECEIPT_CHARS) yield joined.slice(at, at + RECEIPT_CHARS);
}

/** What a commit lists: the receipts that it read, less those of entries that it leaves to a later one. */
export function settledReceipts(read: ReadonlySet<string>, remainder: readonly Entry[]): string | undefined {
  const settled = new Set(read);
  for (const { receipt } of remainder) if (receipt !== undefined) settled.delete(receipt);
  return [...settled].join('') || undefined;
}

/** The receipts that no commit lists. Call this only once everything staged has been sealed. */
export async function lostReceipts({ table }: Store, source: string, receipts: Iterable<string>): Promise<Set<string>> {
  const lost = new Set(receipts);
  let after: string | undefined;
  for (let limit = RECENT_COMMITS; lost.size > 0; limit *= 2) {
    let read = 0;
    for await (const rows of table.scan<Commit>(partition(source, 'commits'), { descending: true, after, limit })) {
      for (const { value } of rows) for (const receipt of splitReceipts(value.receipts)) lost.delete(receipt);
      read += rows.length;
      after = rows.at(-1)?.sk;
    }
    if (read < limit) break;
  }
  return lost;
}

export class StagingLost extends WeirError {
  constructor(source: string) {
    super(
      `Records of ${source} went missing from staging/, or were damaged there, before they were sealed. ` +
        'Check the disk or bucket, and that nothing else removes files from it. Then run the command again, which makes them anew.',
    );
  }
}

/**
 * Throws if any staged entries were lost. It suits a step that stages entries from stored state, and so can simply be
 * run again.
 */
export async function requireSealed(store: Store, source: string, receipts: Iterable<string>): Promise<void> {
  if ((await lostReceipts(store, source, receipts)).size > 0) throw new StagingLost(source);
}
