import { execFile } from 'node:child_process';
import { chmodSync, cpSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { expect, test } from 'vitest';
import { serve } from '../support/origin.js';
import { CLI, createProject } from '../support/project.js';

test('each try of the task asks only for what its run lacks, and exits 0 once that is whole', async () => {
  let isDown = true;
  const { url, hits } = await serve((_request, response, { searchParams }) => {
    const page = Number(searchParams.get('page') ?? 1);
    if (page === 2 && isDown) return response.writeHead(403).end();
    if (page < 3) response.setHeader('link', `<${url}/orders?page=${page + 1}>; rel="next"`);
    return response.end(JSON.stringify({ data: [{ id: page, updated_at: `2026-01-0${page}T00:00:00Z` }] }));
  });
  const project = createProject();
  cpSync('examples/airflow', project.dir, { recursive: true });
  const weir = project.write('bin/weir', `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`);
  chmodSync(weir, 0o755);
  const PATH = dirname(weir) + delimiter + process.env.PATH;
  const env = { ...process.env, PATH, SHOP_TOKEN: 'made-up-token', RUN_ID: 'scheduled__2026-01-01T00:00:00+00:00' };

  /** The task's exit code, and the pages that it asked for. */
  async function tryTask() {
    const code = await new Promise((resolve) => {
      execFile('sh', ['ingest.sh', '--var', `api=${url}`], { cwd: project.dir, env }, (error) =>
        resolve(error?.code ?? 0),
      );
    });
    return [code, hits.splice(0).map((hit) => hit.url.searchParams.get('page') ?? '1')];
  }
  expect(await tryTask()).toEqual([3, ['1', '2']]);
  isDown = false;
  expect(await tryTask()).toEqual([0, ['2', '3']]);
  expect(await tryTask()).toEqual([0, []]);
  expect(
    project
      .rows('orders')
      .map(({ id }) => id)
      .sort(),
  ).toEqual([1, 2, 3]);
});
