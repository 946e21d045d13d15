// Real sites from four generators: DocBook, Sphinx, AsciiDoc, and SQLite's own, much of which is written by hand.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkQuickTree } from '../support/reference-tree.js';

const MANUALS = [
  ['postgresql-doc-15', process.env.POSTGRES_MANUAL ?? '/usr/share/doc/postgresql-doc-15/html'],
  ['python3.11-doc', '/usr/share/doc/python3.11/html'],
  ['git-doc', '/usr/share/doc/git-doc'],
  ['sqlite3-doc', '/usr/share/doc/sqlite3'],
] as const;

test.each(MANUALS)('the quick parser takes nearly all of %s, and gives the standard tree', async (name, folder) => {
  const pages = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((path) => path.endsWith('.html'));
  let taken = 0;
  for (const path of pages) {
    if (checkQuickTree(readFileSync(join(folder, path), 'utf8'), path)) taken++;
    // Lets the runner hear from this worker.
    await new Promise(setImmediate);
  }
  console.log(`${name}: ${taken} of ${pages.length} pages`);
  expect(pages.length).toBeGreaterThan(100);
  expect(taken / pages.length).toBeGreaterThan(0.99);
});
