// Runs examples/gitea against a real Gitea, and compares the live rows with what Gitea's own API lists.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { type Gitea, startGitea } from '../support/gitea.js';
import { createProject } from '../support/project.js';
import { range } from '../support/walk.js';

const SOURCES = ['orgs', 'repos', 'issues', 'comments'] as const;
const byId = <T extends { id: number }>(records: T[]) => records.toSorted((a, b) => a.id - b.id);

/** It asks other endpoints than the example does, where Gitea has them. */
async function contentsOf({ list }: Gitea) {
  const repos = await list('/user/repos');
  const issues = [];
  const comments = [];
  for (const { full_name } of repos) {
    issues.push(...(await list(`/repos/${full_name}/issues`, 'state=all')));
    comments.push(...(await list(`/repos/${full_name}/issues/comments`)));
  }
  return { orgs: byId(await list('/admin/orgs')), repos: byId(repos), issues: byId(issues), comments: byId(comments) };
}

async function fill({ call }: Gitea) {
  for (const org of ['acme', 'beta', 'doomed', 'empty', 'fifth']) await call('POST', '/orgs', { username: org });
  for (const repo of ['acme/api', 'acme/web', 'acme/docs', 'acme/old', 'acme/v1.0', 'beta/app', 'doomed/gone']) {
    const [org, name] = repo.split('/');
    await call('POST', `/orgs/${org}/repos`, { name, private: org === 'beta' });
  }
  const issueCounts = { 'acme/api': 10, 'acme/web': 4, 'acme/old': 2, 'beta/app': 2, 'doomed/gone': 1 };
  for (const [repo, count] of Object.entries(issueCounts)) {
    for (const number of range(1, count)) {
      await call('POST', `/repos/${repo}/issues`, {
        title: `Fehler № ${number}`,
        body: 'a\r\n"b" 🐛',
        closed: number === 4,
      });
      for (const comment of range(1, number === 1 ? 5 : number % 3))
        await call('POST', `/repos/${repo}/issues/${number}/comments`, { body: `Comment ${comment} on ${repo}` });
    }
  }
}

test('mirrors organisations, repositories, issues and comments through edits, moves and deletions', async () => {
  const gitea = await startGitea();
  const { call } = gitea;
  await fill(gitea);
  const project = createProject(undefined, { GITEA_TOKEN: gitea.token });
  const example = readFileSync(new URL('../../examples/gitea/weir.config.yaml', import.meta.url), 'utf8');
  project.write('weir.config.yaml', example.replace('20/s', 'unlimited'));

  async function run(...flags: string[]) {
    const summaries = await project.json('run', '--var', `base=${gitea.base}`, ...flags);
    return Object.fromEntries(summaries.map((summary) => [summary.source, summary]));
  }

  /** What is live after every row has been applied in order. */
  function live(source: string) {
    const records = new Map();
    for (const { _weir, ...record } of project.rows(source)) {
      expect(records.has(_weir.key), `${source}: ${_weir.op} of ${_weir.key}`).toBe(_weir.op !== 'insert');
      if (_weir.op === 'delete') records.delete(_weir.key);
      else records.set(_weir.key, record);
    }
    return byId([...records.values()]);
  }
  const mirror = () => Object.fromEntries(SOURCES.map((source) => [source, live(source)]));
  const sizes = () => SOURCES.map((source) => live(source).length);
  const firstComment = async (issue: string) => (await call('GET', `/repos/${issue}/comments`))[0].id;

  await run();
  expect(sizes()).toEqual([5, 7, 19, 41]);
  expect(mirror()).toEqual(await contentsOf(gitea));
  expect(Object.values(await run()).map(({ rows }) => rows)).toEqual([0, 0, 0, 0]);

  // Edits and moves, which a plain run must find.
  await call('PATCH', '/orgs/acme', { description: 'Makes anvils', visibility: 'public' });
  await call('PATCH', '/repos/acme/api/issues/2', { title: 'Renamed' });
  await call('PATCH', '/repos/acme/api/issues/3', { state: 'closed' });
  await call('PATCH', '/repos/acme/api/issues/4', { state: 'open' });
  await call('POST', '/repos/acme/docs/issues', { title: 'The first here' });
  await call('POST', '/repos/acme/docs/issues/1/comments', { body: 'New' });
  await call('PATCH', `/repos/acme/api/issues/comments/${await firstComment('acme/api/issues/1')}`, { body: 'Edited' });
  await call('DELETE', `/repos/acme/api/issues/comments/${await firstComment('acme/api/issues/5')}`);
  await call('PATCH', '/repos/acme/web', { name: 'site' });
  await call('POST', '/repos/beta/app/transfer', { new_owner: 'fifth' });
  expect((await run()).issues.mode).toBe('incremental');
  expect(sizes()).toEqual([5, 7, 20, 41]);
  expect(mirror()).toEqual(await contentsOf(gitea));

  // Deletions at every level. A plain run finds all but those of the source that has a cursor.
  await call('DELETE', '/repos/acme/api/issues/1');
  for (const path of ['/repos/acme/old', '/repos/doomed/gone', '/orgs/doomed']) await call('DELETE', path);
  const left = await contentsOf(gitea);
  await run();
  expect({ ...mirror(), issues: left.issues }).toEqual(left);
  await run('--full');
  expect(sizes()).toEqual([4, 5, 16, 24]);
  expect(mirror()).toEqual(left);

  await project.ok('verify');
  expect(JSON.stringify(SOURCES.map((source) => project.rows(source)))).not.toContain(gitea.token);
});
