// Shares a large commit's key writes among workers, since on AWS each key is a call, and one function's CPU makes few.
//
// The finisher divides the keys into parts, notes that in one row, and asks for help through the queue. Each worker, the
// finisher too, takes the next part from the row, writes it, and strikes it off. A part may be written twice or late,
// since each write is conditional. Help may never come, so the finisher itself writes any part that stays open.

import { digest } from '../base/digest.js';
import { changeRow, readRow } from '../store/change-row.js';
import { keyPartsKey } from '../store/layout.js';
import type { KeyUpdate } from '../store/ports/keys.js';
import type { Store } from '../store/ports/store.js';

/** With fewer parts than this, help would come too late to be worth its cost. */
const LEAST_PARTS = 5;
/** More workers would mostly wait for each other at the row. */
const MOST_HELPERS = 15;
/** How long the finisher waits for the parts that others have taken. */
const PATIENCE = { looks: 60, everyMs: 50 };

export interface Sharing {
  keysPerPart: number;
  /** How many other workers may run at once. */
  helpers: number;
}

/** Asks for help with whichever commit is being finished when it arrives. */
export interface KeysMessage {
  type: 'keys';
  source: string;
}

/** The key writes of a commit that has passed its commit point. */
export interface CommitKeys {
  source: string;
  /** The manifest's path. */
  manifest: string;
  updates: readonly KeyUpdate[];
}

interface Parts {
  manifest: string;
  keysPerPart: number;
  count: number;
  /** The first part that nobody has taken. */
  next: number;
  /** The parts that are taken and not known to be written, each with the token that its taker chose. */
  open: { part: number; token: string }[];
}

/** The revision that a commit gives its keys. It names the manifest, since commit numbers start over after a reset. */
export const revisionOf = (manifest: string): string => `commit-${digest(manifest).slice(0, 12)}`;

function writePart({ keys }: Store, commit: CommitKeys, { keysPerPart }: Parts, part: number): Promise<void> {
  const updates = commit.updates.slice(part * keysPerPart, (part + 1) * keysPerPart);
  return keys.advance(commit.source, revisionOf(commit.manifest), updates);
}

/** The manifest of the commit that has parts left to take, if any has. */
export async function manifestWantingHelp(store: Store, source: string): Promise<string | undefined> {
  const parts = (await readRow<Parts>(store, keyPartsKey(source)))?.value;
  return parts && parts.next < parts.count ? parts.manifest : undefined;
}

/** Takes and writes one part after another, until none is left or the signal aborts. */
export async function writeFreeParts(store: Store, commit: CommitKeys, signal?: AbortSignal): Promise<void> {
  for (let written: string | undefined; ; ) {
    const token = store.random.token();
    const parts = await changeRow<Parts>(store, keyPartsKey(commit.source), (now) => {
      // After a lost reply the token may be there already. A second part under it would be struck off unwritten.
      if (now?.manifest !== commit.manifest || now.open.some((taken) => taken.token === token)) return undefined;
      const open = now.open.filter((taken) => taken.token !== written);
      if (now.next < now.count && !signal?.aborted)
        return { ...now, next: now.next + 1, open: [...open, { part: now.next, token }] };
      return open.length < now.open.length ? { ...now, open } : undefined;
    });
    const own = parts?.open.find((taken) => taken.token === token);
    if (parts === undefined || own === undefined) return;
    await writePart(store, commit, parts, own.part);
    written = token;
  }
}

/** False if the keys are too few to share, or if another commit has taken the row. The caller must then write them all. */
export async function writeWithHelp(store: Store, commit: CommitKeys, sharing: Sharing): Promise<boolean> {
  const { source, manifest, updates } = commit;
  const { keysPerPart } = sharing;
  const count = Math.ceil(updates.length / keysPerPart);
  if (count < LEAST_PARTS) return false;
  const key = keyPartsKey(source);
  // A finisher that follows a dead one goes on from the parts that are written.
  const begun = await changeRow<Parts>(store, key, (now) =>
    now?.manifest === manifest ? undefined : { manifest, keysPerPart, count, next: 0, open: [] },
  );
  const free = begun ? begun.count - begun.next : 0;
  const body = JSON.stringify({ type: 'keys', source } satisfies KeysMessage);
  const helpers = Math.min(sharing.helpers, MOST_HELPERS, Math.floor(free / 2));
  await store.queue.send(Array.from({ length: helpers }, () => ({ body })));

  await writeFreeParts(store, commit);
  for (let looks = 0; ; looks++) {
    const parts = (await readRow<Parts>(store, key))?.value;
    if (parts?.manifest !== manifest || parts.next < parts.count) return false;
    if (parts.open.length === 0 || looks === PATIENCE.looks) {
      for (const { part } of parts.open) await writePart(store, commit, parts, part);
      return true;
    }
    await store.clock.sleep(PATIENCE.everyMs);
  }
}
