// What an emulator or a server from PyPI or conda-forge needs before it can start.
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

export const run = (command: string, ...args: string[]) => promisify(execFile)(command, args, { maxBuffer: 2 ** 26 });

/** Gives the path of `program`, which `install` puts in a cache outside the checkout once for each `name`. */
export async function installOnce(
  name: string,
  program: string,
  install: (prefix: string) => Promise<unknown>,
): Promise<string> {
  const prefix = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'weir', name);
  const path = join(prefix, 'bin', program);
  // Written last, so that an install that was interrupted is done again.
  const finished = join(prefix, 'installed');
  if (existsSync(finished) && existsSync(path)) return path;

  console.error(`Installing ${name} into ${prefix}`);
  rmSync(prefix, { recursive: true, force: true });
  await install(prefix);
  writeFileSync(finished, '');
  return path;
}

/** Gives a Python that has the requirements. A change of the pins gives a new one. */
export function installPinned(
  name: string,
  requirements: string,
  createPython: (prefix: string) => Promise<unknown>,
): Promise<string> {
  const pins = createHash('sha256').update(readFileSync(requirements)).digest('hex').slice(0, 12);
  return installOnce(`${name}-${pins}`, 'python', async (prefix) => {
    await createPython(prefix);
    const python = join(prefix, 'bin', 'python');
    await run(python, '-m', 'pip', 'install', '--quiet', '--no-compile', '--requirement', requirements);
  });
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
