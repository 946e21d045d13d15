// A real PostgreSQL on loopback, from Debian's package `postgresql` or wherever `pg_config` points.
import { execFile, execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import pg from 'pg';

const DEBIAN = '/usr/lib/postgresql';

function binaries(): string {
  const debian = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin')) : [];
  const configured = spawnSync('pg_config', ['--bindir'], { encoding: 'utf8' }).stdout?.trim();
  const found = [configured, ...debian].find((folder) => folder && existsSync(join(folder, 'initdb')));
  if (!found) throw new Error('These tests need a PostgreSQL server. On Debian, install the package postgresql.');
  return found;
}

async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** PostgreSQL refuses to run as root, so root runs it as `nobody`. */
function scratchFolder(): { cwd: string; uid?: number; gid?: number } {
  const cwd = mkdtempSync(join(tmpdir(), 'weir-postgres-'));
  if (process.getuid?.() !== 0) return { cwd };
  const idOf = (flag: string) => Number(execFileSync('id', [flag, 'nobody']));
  const [uid, gid] = [idOf('-u'), idOf('-g')];
  chownSync(cwd, uid, gid);
  return { cwd, uid, gid };
}

/** Runs statements on a connection of their own, and gives the last one's rows. */
export async function queryPostgres(url: string, sql: string): Promise<Record<string, unknown>[]> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return [await client.query(sql)].flat().at(-1)?.rows ?? [];
  } finally {
    await client.end();
  }
}

/** Call `close` when done. After `stop`, `start` brings the server back with its data, at the same `url`. */
export async function startPostgres(settings: string[] = ['fsync=off']) {
  const [bin, options, port] = [binaries(), scratchFolder(), await freePort()];
  const data = join(options.cwd, 'data');
  const init = ['-D', data, '-U', 'weir', '-A', 'trust', '-E', 'UTF8', '--locale=C', '--no-sync'];
  await promisify(execFile)(join(bin, 'initdb'), init, options);
  const urlOf = (database: string) => `postgres://weir@127.0.0.1:${port}/${database}`;
  const query = (sql: string) => queryPostgres(urlOf('postgres'), sql);
  let stop = async () => {};
  let databases = 0;

  async function start() {
    const all = [`port=${port}`, 'listen_addresses=127.0.0.1', 'unix_socket_directories=', ...settings];
    const args = ['-D', data, ...all.flatMap((setting) => ['-c', setting])];
    const server = spawn(join(bin, 'postgres'), args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
    let log = '';
    server.stderr.on('data', (text) => {
      log = (log + text).slice(-1_000);
    });
    const ended = once(server, 'exit');
    const kill = () => server.kill('SIGINT');
    process.on('exit', kill);
    stop = async () => {
      process.off('exit', kill);
      kill();
      await ended;
    };
    while (!(await query('SELECT 1').catch(() => undefined))) {
      if (server.exitCode !== null) throw new Error(`PostgreSQL did not start: ${log}`);
      await sleep(20);
    }
  }

  await start();
  return {
    url: urlOf('postgres'),
    port,
    query,
    start,
    stop: () => stop(),
    /** Restarts the server with this key and certificate. */
    async useTls(key: string, certificate: string) {
      for (const [name, pem] of Object.entries({ 'server.key': key, 'server.crt': certificate })) {
        writeFileSync(join(data, name), pem, { mode: 0o600 });
        chownSync(join(data, name), options.uid ?? -1, options.gid ?? -1);
      }
      await query('ALTER SYSTEM SET ssl = on');
      await stop();
      await start();
    },
    /** The URL of a new, empty database. */
    async newDatabase() {
      const name = `test_${++databases}`;
      await query(`CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    async close() {
      await stop();
      rmSync(options.cwd, { recursive: true, force: true });
    },
  };
}

export type Postgres = Awaited<ReturnType<typeof startPostgres>>;
