import { expect, test, vi } from 'vitest';
import { serve } from '../../support/origin.js';
import { createProject } from '../../support/project.js';
import { range } from '../../support/walk.js';

test('a command that is killed half-way through a file asks only for the rest, and repeats no row', async () => {
  const text = range(1, 1_000).join(' ');
  const body = Buffer.from(
    range(1, 3_000)
      .map((id) => `${JSON.stringify({ id, text })}\n`)
      .join(''),
  );
  let isStalled = true;
  const origin = await serve(({ headers }, response) => {
    const from = Number(/\d+/.exec(headers.range ?? '')?.[0] ?? 0);
    const part = from > 0 && { 'content-range': `bytes ${from}-${body.length - 1}/${body.length}` };
    response.writeHead(part ? 206 : 200, { etag: '"v1"', 'accept-ranges': 'bytes', ...part });
    if (isStalled) response.write(body.subarray(0, 0.8 * body.length));
    else response.end(body.subarray(from));
  });
  const source = { type: 'api', format: 'ndjson', request: { url: origin.url }, shards: { rows: 500 } };
  const project = createProject({ sources: { s: source } });
  expect((await project.ok('preview', 's')).stdout).toContain('has more records than these');

  const { child, done } = project.start('run');
  // Rows of the second piece show that the first one's bookmark is stored.
  await vi.waitUntil(() => project.rows('s').length >= 1_500, { timeout: 60_000, interval: 500 });
  child.kill('SIGKILL');
  await done;
  isStalled = false;
  await project.ok('run');
  expect(origin.hits.at(-1)?.headers.range).toMatch(/^bytes=\d{7}-$/);
  expect(
    project
      .rows('s')
      .map(({ id }) => id)
      .sort((a, b) => a - b),
  ).toEqual(range(1, 3_000));
});
