// Follows the manual's first page: its own commands, env lines and config, against loopback servers and a real PostgreSQL.
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parse, stringify } from 'yaml';
import { account } from '../infra/support/account.js';
import { runWeir, toolEnvironment } from '../infra/support/weir-command.js';
import { commandsIn, readPage, wordsOf } from '../manual/pages.js';
import { reply, serve } from '../support/origin.js';
import { startPostgres } from '../support/postgres.js';
import { createProject, jsonLines } from '../support/project.js';
import { HOOK_SECRET, webhook } from '../support/webhook.js';

/** A list with GitHub's paging, `since` filter and refusal of a wrong token. */
async function issueList() {
  const issues = Array.from({ length: 230 }, (_, at) => ({
    id: 1000 + at,
    state: at < 3 ? 'open' : 'closed',
    user: { login: at === 0 ? 'bot-a' : 'bot-b' },
    labels: [{ name: 'bug' }],
    updated_at: new Date(Date.now() - (300 - at) * 3_600_000).toISOString(),
  }));
  const origin = await serve((request, response, url) => {
    if (request.headers.authorization !== 'Bearer your-token')
      return reply('{"message":"Bad credentials"}', {}, 401)(request, response, url);
    const [page, size] = [Number(url.searchParams.get('page') ?? 1), Number(url.searchParams.get('per_page'))];
    const since = Date.parse(url.searchParams.get('since') ?? '2000');
    const listed = issues.filter(({ updated_at }) => Date.parse(updated_at) >= since);
    url.searchParams.set('page', String(page + 1));
    const link = page * size < listed.length ? { link: `<${url}>; rel="next"` } : undefined;
    return reply(JSON.stringify(listed.slice((page - 1) * size, page * size)), link)(request, response, url);
  });
  return { issues, origin };
}

test('the first page of the manual builds its pipeline, as far as `weir deploy --diff`', async () => {
  const [{ issues, origin }, hook, aws, postgres] = [
    await issueList(),
    await webhook(),
    await account({}),
    await startPostgres(),
  ];
  onTestFinished(postgres.close);
  const project = createProject();
  const dir = join(project.dir, 'tracker');
  mkdirSync(dir);
  const configFile = join(dir, 'weir.config.yaml');
  const env = toolEnvironment(aws.url, project.dir);
  const text = readPage('docs/getting-started.md')
    .text.replaceAll('https://api.github.com', origin.url)
    .replace(/https:\/\/hooks\.slack\.com\S+/, hook.url)
    .replace(/postgres:\/\/\S+/, postgres.url);

  /** A whole config shows what the file holds. Any other block is added to it. */
  function configure(block: string): void {
    const [config, part] = [parse(readFileSync(configFile, 'utf8')), parse(block)];
    if (part.sources) return void expect(config).toEqual(part);
    Object.assign(part.destinations || part.profiles ? config : config.sources.issues, part);
    writeFileSync(configFile, stringify(config));
  }

  async function serveBriefly(): Promise<string> {
    const { child, output, done } = project.start('serve', '--config', configFile);
    await vi.waitUntil(() => output.stderr.includes('serving') || child.exitCode !== null, { timeout: 60_000 });
    child.kill();
    return (await done).stderr;
  }

  /** Gives what each command of the step printed, and the rows of its query. */
  async function follow(step: number): Promise<unknown[]> {
    const section = text.split('\n## ').find((part) => part.startsWith(`${step}. `)) ?? '';
    const results: unknown[] = [];
    for (const [, language, block] of section.matchAll(/^```(\w+)\n(.*?)^```$/gms)) {
      if (language === 'ini') appendFileSync(join(dir, '.env'), block);
      if (language === 'yaml') configure(block);
      if (language === 'sql') results.push(await postgres.query(block));
      for (const words of language === 'sh' ? commandsIn(block).map(wordsOf) : []) {
        const variables = words.splice(0, words.indexOf('weir') + 1).slice(0, -1);
        if (words[0] === 'serve') {
          results.push(await serveBriefly());
          continue;
        }
        const own = Object.fromEntries(variables.map((variable) => variable.split('=')));
        const { code, stdout, stderr } = await runWeir(words, dir, { ...env, ...own });
        expect(code, `weir ${words.join(' ')}\n${stderr}`).toBe(variables.length > 0 ? 3 : 0);
        expect(stdout + stderr).not.toMatch(new RegExp(`your-token|${HOOK_SECRET}`));
        results.push(stdout);
        if (words.includes('--diff')) return results;
      }
    }
    return results;
  }

  const [, , rows] = await follow(1);
  expect(jsonLines(String(rows))).toHaveLength(230);
  expect(readFileSync(join(dir, '.gitignore'), 'utf8')).toMatch(/^\.env$/m);

  expect(await follow(2)).toEqual([expect.stringContaining('next runs at'), expect.stringContaining('next run at')]);

  Object.assign(issues[5], { state: 'open', updated_at: new Date(Date.now() - 60_000).toISOString() });
  expect((await follow(3)).at(-1)).toEqual([
    { user__login: 'bot-b', open: '3' },
    { user__login: 'bot-a', open: '1' },
  ]);
  expect(await postgres.query('SELECT count(*) FROM raw.issues__labels')).toEqual([{ count: '230' }]);

  const [, status, failed] = await follow(4);
  expect([status, failed]).toEqual([expect.stringContaining('1 task failed'), expect.stringContaining('401')]);
  expect(origin.hits.at(-1)?.url.searchParams.has('since')).toBe(true);
  expect(hook.take().map(({ event }) => event)).toEqual(['problem', 'recovered']);

  const [diff] = await follow(5);
  for (const made of ['weir-tracker-live', 'AWS::Scheduler::Schedule', '[+] ${env:SLACK_WEBHOOK}', '3 copied secrets'])
    expect(diff).toContain(made);
});
