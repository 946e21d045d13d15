// A real Gitea on loopback, with SQLite, in offline mode. It stops, and its files go, when the test ends.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, copyFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, vi } from 'vitest';
import { freePort, installOnce, run } from './python-emulator.js';

const VERSION = '1.25.5';
/** Gitea refuses to run as root. */
const NOBODY = { uid: 65534, gid: 65534 };

const settings = (dir: string, port: number) => `
WORK_PATH = ${dir}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[oauth2]
ENABLED = false
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[api]
; Below the size that is asked for, so that short lists have several pages.
MAX_RESPONSE_ITEMS = 4
[log]
LEVEL = Warn
`;

/** The package's own dependency is git, for which the machine's will do. */
const install = () =>
  installOnce(`gitea-${VERSION}`, 'gitea', (prefix) => {
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    return run('micromamba', 'create', '--yes', '--no-deps', '--prefix', prefix, ...channel, `gitea=${VERSION}`);
  });

export async function startGitea() {
  const [installed, port] = [await install(), await freePort()];
  const dir = mkdtempSync(join(tmpdir(), 'weir-gitea-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  // Another user cannot reach the cache in root's home.
  const [program, ini] = [join(dir, 'gitea'), join(dir, 'app.ini')];
  copyFileSync(installed, program);
  writeFileSync(ini, settings(dir, port));
  const user = process.getuid?.() === 0 ? NOBODY : undefined;
  if (user) for (const path of [dir, ini]) chownSync(path, user.uid, user.gid);
  const options = { ...user, cwd: dir, env: { HOME: dir, USER: 'gitea', PATH: process.env.PATH } };
  const gitea = (...args: string[]) => promisify(execFile)(program, ['--config', ini, ...args], options);

  await gitea('migrate');
  const account = ['--username', 'mirror', '--email', 'mirror@example.com', '--random-password', '--admin'];
  const { stdout } = await gitea(
    'admin',
    'user',
    'create',
    ...account,
    '--must-change-password=false',
    '--access-token',
  );
  const token = /\b[\da-f]{40}\b/.exec(stdout)?.[0] ?? '';

  const server = spawn(program, ['--config', ini, 'web'], { ...options, stdio: ['ignore', 'ignore', 'inherit'] });
  const closed = once(server, 'close');
  onTestFinished(async () => {
    server.kill('SIGKILL');
    await closed;
  });

  const base = `http://127.0.0.1:${port}/api/v1`;

  // biome-ignore lint/suspicious/noExplicitAny: each caller knows its endpoint
  async function call(method: string, path: string, body?: object): Promise<any> {
    const headers = { authorization: `token ${token}`, 'content-type': 'application/json' };
    const response = await fetch(base + path, { method, headers, body: body && JSON.stringify(body) });
    const text = await response.text();
    expect(response.ok, `${method} ${path}: ${response.status} ${text}`).toBe(true);
    return text === '' ? undefined : JSON.parse(text);
  }

  /** Every page of a list. */
  async function list(path: string, query = '') {
    const all = [];
    for (let page = 1; ; page++) {
      const items = await call('GET', `${path}?page=${page}&${query}`);
      if (items.length === 0) return all;
      all.push(...items);
    }
  }

  await vi.waitFor(() => call('GET', '/version'), { timeout: 120_000, interval: 100 });
  return { base, token, call, list };
}

export type Gitea = Awaited<ReturnType<typeof startGitea>>;
