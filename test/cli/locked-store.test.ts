import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { DATABASE_FILE } from '../../shared/store/backends/embedded/layout.js';
import { reply, serve } from '../support/origin.js';
import { createProject } from '../support/project.js';
import { SOON } from '../support/titled-site.js';

test('serve says that another process holds the store, and goes on once it is free', async () => {
  const origin = await serve(reply('[]'));
  const project = createProject({
    sources: { s: { type: 'api', request: { url: origin.url }, schedule: 'every 1s' } },
  });
  const { output } = project.start('serve');
  await expect.poll(() => origin.hits.length, SOON).toBeGreaterThan(0);
  const holder = new Database(join(project.dir, '.weir', DATABASE_FILE));
  onTestFinished(() => void holder.close());
  holder.exec('BEGIN IMMEDIATE');
  await expect.poll(() => output.stderr, SOON).toContain('Waiting for the store');
  const before = origin.hits.length;
  holder.exec('ROLLBACK');
  await expect.poll(() => origin.hits.length, SOON).toBeGreaterThan(before);
  expect(output.stderr).toContain('free again');
});
