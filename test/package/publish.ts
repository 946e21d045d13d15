// What a stranger is handed: a repository and a tarball, both made from the working tree.
import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { ROOT } from '../infra/support/weir-command.js';

export interface Published {
  git: string;
  tarball: string;
  /** The paths in the tarball. */
  files: string[];
  /** Runs a command as from a stranger's shell, and gives what it printed. */
  run(cwd: string, ...command: string[]): Promise<string>;
}

const ADDON = 'build/Release/better_sqlite3.node';
const AUTHOR = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];

/** `npm run` leaves its settings in the environment, and this checkout's commands on the path. */
function strangersEnvironment(): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_(registry|cache|userconfig|prefer_offline)$)|GIT_|NODE_(ENV|PATH)$)/.test(name),
  );
  const path = process.env.PATH?.split(':').filter((folder) => !folder.endsWith('node_modules/.bin'));
  return { ...Object.fromEntries(kept), PATH: path?.join(':') };
}

/**
 * The install script of better-sqlite3 12 downloads its addon, or else compiles for minutes. It is given this checkout's
 * in place of the download. A checkout on 13 has none, and gives an empty folder, so an install that needed it would fail.
 */
async function offerAddon(folder: string, run: Published['run']): Promise<void> {
  const lock = JSON.parse(readFileSync(join(ROOT, 'package-lock.json'), 'utf8'));
  const { version } = lock.packages['node_modules/better-sqlite3'];
  const built = join(ROOT, 'node_modules/better-sqlite3', ADDON);
  mkdirSync(dirname(join(folder, ADDON)), { recursive: true });
  if (existsSync(built)) cpSync(built, join(folder, ADDON));
  const platform = `node-v${process.versions.modules}-${process.platform}-${process.arch}`;
  await run(folder, 'tar', '-czf', `better-sqlite3-v${version}-${platform}.tar.gz`, 'build');
}

export async function publish(folder: string): Promise<Published> {
  const [repository, addons] = [join(folder, 'repository'), join(folder, 'addons')];
  // Without make, an install that falls back on compiling fails at once.
  const env = { ...strangersEnvironment(), npm_config_better_sqlite3_local_prebuilds: addons, MAKE: 'false' };
  const run: Published['run'] = async (cwd, command, ...args) =>
    (await promisify(execFile)(command, args, { cwd, env, maxBuffer: 2 ** 26 })).stdout;
  await offerAddon(addons, run);

  const listed = await run(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const name of listed.split('\0').filter((name) => name && name !== 'node_modules')) {
    if (existsSync(join(ROOT, name))) cpSync(join(ROOT, name), join(repository, name));
  }
  await run(repository, 'git', 'init');
  await run(repository, 'git', 'add', '.');
  await run(repository, 'git', ...AUTHOR, 'commit', '--message', 'The working tree');

  symlinkSync(join(ROOT, 'node_modules'), join(repository, 'node_modules'));
  mkdirSync(join(repository, 'dist'));
  writeFileSync(join(repository, 'dist/stale.js'), '');
  const tarball = join(repository, (await run(repository, 'npm', 'pack')).trim().split('\n').at(-1) ?? '');
  const files = (await run(folder, 'tar', '-tzf', tarball))
    .trim()
    .replaceAll(/^package\//gm, '')
    .split('\n');
  return { git: `git+${pathToFileURL(repository)}`, tarball, files, run };
}
