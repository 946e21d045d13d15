// The command on a store that has come to harm. Each test ends by following the runbook.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { DATABASE_FILE, KEYS_FILE } from '../../shared/store/backends/embedded/layout.js';
import { STORE_FORMAT } from '../../shared/store/backends/format.js';
import { CLI, type Project } from '../support/project.js';
import { filesIn, sealedProject } from '../support/sealed-project.js';

const NOBODY = 65534;

/** Root may write anywhere. It becomes `nobody`, or if that user cannot reach this checkout, drops its privileges. */
function dropPrivileges({ dir, launcher }: Project): void {
  if (process.getuid?.() !== 0) return;
  launcher.push('setpriv', '--bounding-set=-all', '--inh-caps=-all');
  if (spawnSync(process.execPath, ['--check', CLI], { uid: NOBODY, gid: NOBODY, cwd: '/' }).status !== 0) return;
  execFileSync('chown', ['-R', `${NOBODY}:${NOBODY}`, dir]);
  launcher.push(`--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups');
}

function withDatabase<T>(root: string, use: (db: Sqlite.Database) => T): T {
  const db = new Sqlite(join(root, DATABASE_FILE));
  try {
    return use(db);
  } finally {
    db.close();
  }
}

test('a disk that takes no more stops a run, and the next one goes on', async () => {
  const { launcher, refuses, catchesUp } = await sealedProject();
  // No file may pass 400 blocks. full-disk.test.ts fills a real file system.
  launcher.push('sh', '-c', 'ulimit -f 400; exec "$@"', 'sh');
  await refuses(/disk (that )?is full.*Free some space/, 'run');
  launcher.length = 0;
  await catchesUp();
});

test('a read-only folder stops a run, at its start or within a commit', async () => {
  const project = await sealedProject();
  const { root, refuses } = project;
  const chmod = (mode: string, folder = '.') => void execFileSync('chmod', ['-R', mode, join(root, folder)]);
  onTestFinished(() => chmod('u+w'));
  dropPrivileges(project);
  for (const folder of ['.', 'commits']) {
    chmod('a-w', folder);
    await refuses(/is read-only, or closed to this user.*writable/, 'run');
    chmod('u+w');
  }
  await project.catchesUp();
});

test('a damaged database is named, and a backup or a new folder takes its place', async () => {
  const { dir, root, origins, ok, rows, refuses, backUp, catchesUp } = await sealedProject();
  const [backup, file] = [backUp(), join(root, DATABASE_FILE)];
  await ok('verify', '--dir', backup);
  const DAMAGED = /has a damaged database.*weir recover/;

  // A page that the audit of the output does not read.
  const [page, size] = withDatabase(root, (db) => [
    db.prepare("SELECT rootpage FROM sqlite_schema WHERE name = 'messages'").pluck().get() as number,
    db.pragma('page_size', { simple: true }) as number,
  ]);
  writeFileSync(file, readFileSync(file).fill(0, (page - 1) * size, page * size));
  await refuses(DAMAGED, 'verify');
  await refuses(DAMAGED, 'run');

  renameSync(root, join(dir, 'damaged'));
  await ok('run');
  expect(rows('orders').map(({ _weir }) => _weir.key)).toEqual(origins.liveKeys('orders'));
  rmSync(root, { recursive: true });
  cpSync(backup, root, { recursive: true });
  await catchesUp();
});

test('a database that is older than the output commits nothing', async () => {
  const { root, origins, ok, rows, refuses, backUp } = await sealedProject();
  const backup = backUp();
  await ok('run', 'orders');
  cpSync(join(backup, DATABASE_FILE), join(root, DATABASE_FILE));
  const output = filesIn(root);
  await refuses(/state of orders is lost, or is older than its output.*weir recover orders/, 'run', 'orders');
  await refuses(/state of orders is lost, or is older than its output/, 'compact', 'orders');
  expect(filesIn(root)).toEqual(output);

  await ok('reset', 'orders', '--yes');
  await ok('run', 'orders');
  expect(rows('orders').map(({ _weir }) => _weir.key)).toEqual(origins.liveKeys('orders'));
});

test('keys that are lost, or older than the output, commit nothing until they are recovered', async () => {
  const { root, origins, ok, refuses, backUp, catchesUp } = await sealedProject();
  const backup = backUp();
  await catchesUp();
  for (const harm of [(file: string) => cpSync(join(backup, KEYS_FILE), file), (file: string) => rmSync(file)]) {
    harm(join(root, KEYS_FILE));
    const output = filesIn(root);
    for (const command of ['run', 'verify'])
      await refuses(/keys of orders .* are lost.*weir recover orders/, command, 'orders');
    expect(filesIn(root)).toEqual(output);
    await ok('recover');
    origins.change();
    await catchesUp();
    await ok('verify');
  }
});

test('a store from a newer version is left as it is, for that version', async () => {
  const { root, refuses, catchesUp } = await sealedProject();
  const stamp = (format: number) => withDatabase(root, (db) => db.pragma(`user_version = ${format}`));
  stamp(STORE_FORMAT + 1);
  const before = filesIn(root, ['.']);
  for (const command of [['run'], ['reset', 'orders', '--yes']]) await refuses(/newer version.*Upgrade/, ...command);
  expect(filesIn(root, ['.'])).toEqual(before);
  stamp(STORE_FORMAT);
  await catchesUp();
});
