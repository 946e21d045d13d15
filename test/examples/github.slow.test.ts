import { describe, expect, test } from 'vitest';
import { range } from '../support/walk.js';
import { example } from './example.js';
import { github, hour, issue, TOKEN } from './stand-ins/github.js';

const secrets = { '${env:GITHUB_TOKEN}': TOKEN };
const numbers = (rows: { number: number }[]) => rows.map(({ number }) => number).sort((a, b) => a - b);

describe.each(['github-issues', 'github-graphql'])('%s', (folder) => {
  test('reads every issue, and then only those updated since', async () => {
    const api = github(230);
    const { run, rows } = await example(folder, api.handle, secrets);
    expect(await run()).toMatchObject({ status: 'complete', inserts: 230 });
    expect(api.served.splice(0)).toEqual([100, 100, 30]);
    expect(numbers(await rows())).toEqual(range(1, 230));

    api.issues[6] = { ...issue(7), title: 'Edited', updated_at: hour(232) };
    api.issues.push(issue(231));
    expect(await run()).toMatchObject({ status: 'complete', mode: 'incremental', requests: 1 });
    // The third is the newest issue of the first run, which is within the lookback.
    expect(api.served).toEqual([3]);
    expect((await rows()).slice(230)).toMatchObject([
      { number: 7, title: 'Edited', _weir: { op: 'update' } },
      { number: 231, _weir: { op: 'insert' } },
    ]);
  });

  test.each([
    { remaining: 1, refused: 0 },
    { remaining: 0, refused: 1 },
  ])('waits for the reset with $remaining of the quota left', async ({ remaining, refused }) => {
    const api = github(150);
    api.quota.remaining = remaining;
    const { run } = await example(folder, api.handle, secrets);
    expect(await run()).toMatchObject({ status: 'complete', inserts: 150, errors: 0 });
    expect(api.refused).toBe(refused);
  });

  test('fails with a wrong token, and says why', async () => {
    const { run, failed } = await example(folder, github(1).handle, { '${env:GITHUB_TOKEN}': 'ghp_revoked' });
    expect(await run()).toMatchObject({ status: 'partial', rows: 0 });
    expect(await failed()).toMatchObject([{ error: expect.stringMatching(/401.*Bad credentials/) }]);
  });
});

test('a GraphQL error that comes with a 200 and most of a page holds the cursor back', async () => {
  const api = github(150);
  api.broken = 120;
  const { run, rows, failed } = await example('github-graphql', api.handle, secrets);
  expect(await run()).toMatchObject({ status: 'partial', inserts: 100 });
  expect(await failed()).toMatchObject([{ error: expect.stringMatching(/HTTP 200.*Something went wrong/) }]);

  api.broken = 0;
  expect(await run()).toMatchObject({ status: 'complete', inserts: 50 });
  expect(numbers(await rows())).toEqual(range(1, 150));
});

test("the GraphQL example's hook flattens the author, and drops what bots wrote", async () => {
  const api = github(1);
  api.issues.push({ ...issue(2), user: { login: 'a-bot', type: 'Bot' } }, { ...issue(3), user: null });
  const { run, rows } = await example('github-graphql', api.handle, secrets);
  await run();
  expect(await rows()).toMatchObject([
    { number: 1, author: 'octocat' },
    { number: 3, author: null },
  ]);
});
