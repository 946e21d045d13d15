// Installs the peers outside the checkout, once for each set of pins.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

export const peerFile = (name) => join(import.meta.dirname, 'peers', name);

function installed(name, pins, install) {
  const digest = createHash('sha256').update(readFileSync(pins)).digest('hex').slice(0, 12);
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'weir', `${name}-${digest}`);
  const finished = join(folder, 'installed');
  if (existsSync(finished)) return folder;
  console.error(`Installing the peers into ${folder}`);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  install(folder, (command, ...args) => execFileSync(command, args, { cwd: folder, stdio: ['ignore', 2, 2] }));
  writeFileSync(finished, '');
  return folder;
}

/** Gives the path of one of Crawlee's scripts, beside its packages. */
export function crawleeScript(script = 'crawlee.mjs') {
  const folder = installed('bench-npm', peerFile('package-lock.json'), (into, run) => {
    for (const name of ['package.json', 'package-lock.json']) copyFileSync(peerFile(name), join(into, name));
    run('npm', 'ci', '--ignore-scripts', '--no-audit', '--no-fund');
  });
  copyFileSync(peerFile(script), join(folder, script));
  return join(folder, script);
}

/** Gives a Python that has the packages of a file of pins: by default, Scrapy and dlt. */
export function peerPython(file = 'requirements.txt') {
  const pins = peerFile(file);
  const folder = installed('bench-python', pins, (into, run) => {
    run('python3', '-m', 'venv', into);
    run(join(into, 'bin', 'python'), '-m', 'pip', 'install', '--quiet', '--requirement', pins);
  });
  return join(folder, 'bin', 'python');
}
