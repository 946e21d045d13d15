import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { serve } from '../support/origin.js';
import { createProject } from '../support/project.js';

/** Answers each list with one record that says who asked whom for what. */
const forge = (name: string, token: string) =>
  serve((request, response) => {
    if (request.headers.authorization !== `Bearer ${token}`) return response.writeHead(401).end();
    return response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify([{ id: `${name} ${request.url}` }]));
  });

async function twoEnvironments() {
  const [live, dev] = [await forge('live', 'the-live-token'), await forge('dev', 'the-dev-token')];
  const project = createProject();
  const config = readFileSync('examples/two-environments/weir.config.yaml', 'utf8');
  project.write(
    'weir.config.yaml',
    config.replace('https://git.example', live.url).replace('http://127.0.0.1:3000', dev.url),
  );
  project.write('.env', 'GITEA_TOKEN=the-live-token\n');
  project.write('.env.dev', 'GITEA_TOKEN=the-dev-token\n');
  const ids = (root?: string) => project.rows('repos', root).map(({ id }) => id);
  return { project, live, ids };
}

test('each environment has its own server, token and store', async () => {
  const { project, live, ids } = await twoEnvironments();
  await project.ok('run', '--profile', 'dev');
  expect(live.hits).toEqual([]);
  await project.ok('run');
  expect(ids()).toEqual(['live /api/v1/orgs/acme/repos']);
  expect(ids('.weir/profiles/dev')).toEqual(['dev /api/v1/orgs/acme/repos']);

  project.env.WEIR_PROFILE = 'dve';
  expect((await project.exits(2, 'run')).stderr).toContain('there is no profile "dve"; did you mean "dev"?');
  expect(existsSync(`${project.dir}/.weir/profiles/dve`)).toBe(false);
});

test('the process that `--detach` starts has the same profile, variables and env file', async () => {
  const { project, ids } = await twoEnvironments();
  project.write('.env.dev', 'GITEA_TOKEN=a-stale-token\n');
  project.write('ci.env', 'GITEA_TOKEN=the-dev-token\n');
  await project.ok('run', 'repos', '--detach', '--profile', 'dev', '--var', 'org=a=b', '--env-file', 'ci.env');
  await expect.poll(() => ids('.weir/profiles/dev'), { timeout: 30_000 }).toEqual(['dev /api/v1/orgs/a=b/repos']);
  const runs = () => project.json('runs', 'repos', '--profile', 'dev');
  await expect.poll(runs, { timeout: 30_000 }).toMatchObject([{ status: 'complete' }]);
});
