// Checks lists of URLs of any length in little memory. Their text and their URLs wait in a scratch database, since
// standard input can be read only once, and nothing may be added until the last line has been checked.
import { savedBlocks } from '../../config/saved-text.js';
import { withScratch } from '../../store/sqlite/scratch.js';
import { urlChecker, visitList } from './url-list.js';
import type { Entry } from './url-table.js';

const SCHEMA = 'CREATE TABLE blocks (text TEXT); CREATE TABLE urls (url TEXT)';
const PART_CHARS = 2 * 2 ** 20;

export interface UrlList {
  name: string;
  chunks: AsyncIterable<Buffer>;
}

/** How a list is split into entries, and how those are checked. */
export interface ListReader {
  visit: typeof visitList;
  checker: typeof urlChecker;
}

/** Once every entry has proved to be a URL, or what `reader` wants, passes the distinct ones to `take`, in order and in parts, and counts them. */
export function takeCheckedUrls(
  given: readonly Entry[],
  lists: readonly UrlList[],
  take: (urls: string[]) => Promise<void>,
  reader: ListReader = { checker: urlChecker, visit: visitList },
): Promise<number> {
  return withScratch(SCHEMA, async (db) => {
    const putBlock = db.prepare('INSERT INTO blocks VALUES (?)');
    const getBlock = db.prepare<[number | bigint], string>('SELECT text FROM blocks WHERE rowid = ?').pluck();
    const putUrl = db.prepare('INSERT INTO urls VALUES (?)');
    const checker = reader.checker((url) => putUrl.run(url));
    for (const entry of given) checker.check(entry);
    for (const { name, chunks } of lists) {
      const ids: (number | bigint)[] = [];
      for await (const block of savedBlocks(chunks, name)) ids.push(putBlock.run(block).lastInsertRowid);
      function* blocks(): Iterable<string> {
        for (const id of ids) yield getBlock.get(id) as string;
      }
      await reader.visit(blocks, name, checker.check);
    }
    checker.end();

    const distinct = db.prepare<[], string>('SELECT url FROM urls GROUP BY url ORDER BY min(rowid)').pluck();
    let [part, chars, count]: [string[], number, number] = [[], 0, 0];
    for (const url of distinct.iterate()) {
      part.push(url);
      chars += url.length;
      count++;
      if (chars < PART_CHARS) continue;
      await take(part);
      [part, chars] = [[], 0];
    }
    if (part.length > 0) await take(part);
    return count;
  });
}
