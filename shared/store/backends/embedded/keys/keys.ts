import { join } from 'node:path';
import { WeirError } from '../../../../base/errors.js';
import { rememberLast } from '../../../../base/remember-last.js';
import type { Random } from '../../../ports/clock.js';
import type { Keys } from '../../../ports/keys.js';
import type { Database } from '../database.js';
import { KEYS_FILE } from '../layout.js';
import type { KeysFile } from './file.js';
import { isLater, type Mark, marksIn } from './marks.js';
import { type KeyRows, keyRows, named } from './rows.js';

/** `main` is the store's other database, which has the marks. */
export function sqliteKeys(root: string, file: KeysFile, main: Database, random: Random): Keys {
  const marks = marksIn(main);
  const rowsIn = rememberLast(keyRows);
  const markOf = (source: string): Promise<Mark | undefined> => main.read(() => marks.get(source));

  const fault = (source: string, what: string): string =>
    `The keys of ${source} in ${join(root, KEYS_FILE)} ${what}. Rebuild them from the output with \`weir recover ${source}\`.`;
  const lost = (source: string): string => fault(source, 'are lost, out of date, or from another store');

  /** Gives `undefined` if there is no file. */
  async function read<T>(query: (rows: KeyRows) => T): Promise<T | undefined> {
    const db = file.existing();
    return db?.read(() => query(rowsIn(db)));
  }

  async function write<T>(change: (rows: KeyRows) => T): Promise<T> {
    const db = file.created();
    return db.write(() => change(rowsIn(db)), { durable: true });
  }

  /** The mark is read first, so a file that is being written can only be ahead of it. */
  const isWhole = async (source: string, mark: Mark | undefined): Promise<boolean> =>
    mark === undefined || (await read((rows) => rows.reaches(source, mark))) === true;

  async function refuseLost(source: string): Promise<void> {
    if (!(await isWhole(source, await markOf(source)))) throw new WeirError(lost(source));
  }

  return {
    async get(source, keys) {
      await refuseLost(source);
      return (await read((rows) => rows.get(source, keys))) ?? keys.map(() => undefined);
    },

    async advance(source, rev, updates) {
      if (updates.length === 0) return;
      await refuseLost(source);
      const mark = await write((rows) => rows.advance(source, rev, updates.map(named)));
      await main.write(() => marks.raise(source, mark), { durable: false });
    },

    retract: (source, rev, keys) => write((rows) => rows.retract(source, rev, keys)),

    async clear(source, { keepErased = false } = {}) {
      const old = await markOf(source);
      // What another store has erased is nothing to this one.
      const keeps = keepErased && old !== undefined && (await isWhole(source, old));
      while (await write((rows) => rows.clearSome(source, keeps)));
      // A new revision tells this file from any copy that still has the keys.
      const mark = await write((rows) => rows.advance(source, random.token(), []));
      await main.write(() => marks.set(source, mark), { durable: true });
    },

    parts: 1,

    async *scan(source, _part, from = '') {
      for (let after = from; ; ) {
        await refuseLost(source);
        const page = await read((rows) => rows.page(source, after));
        if (page === undefined) return;
        after = page.end;
        yield page;
      }
    },

    async mismatch(source, { isSettled }) {
      const mark = await markOf(source);
      if (!(await isWhole(source, mark))) return lost(source);
      const newest = isSettled ? await read((rows) => rows.newest(source)) : undefined;
      return newest && isLater(newest, mark)
        ? fault(source, 'are newer than the rest of the store, or from another')
        : undefined;
    },
  };
}
