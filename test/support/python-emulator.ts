// What an emulator from PyPI needs before it can start.
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

export const run = (command: string, ...args: string[]) => promisify(execFile)(command, args, { maxBuffer: 2 ** 26 });

/** Gives a Python that has the requirements, from a cache outside the checkout. A change of the pins gives a new one. */
export async function installPinned(
  name: string,
  requirements: string,
  createPython: (prefix: string) => Promise<unknown>,
): Promise<string> {
  const pins = createHash('sha256').update(readFileSync(requirements)).digest('hex').slice(0, 12);
  const prefix = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'weir', `${name}-${pins}`);
  const python = join(prefix, 'bin', 'python');
  // Written last, so that an install that was interrupted is done again.
  const finished = join(prefix, 'installed');
  if (existsSync(finished) && existsSync(python)) return python;

  console.error(`Installing ${name} into ${prefix}`);
  rmSync(prefix, { recursive: true, force: true });
  await createPython(prefix);
  await run(python, '-m', 'pip', 'install', '--quiet', '--no-compile', '--requirement', requirements);
  writeFileSync(finished, '');
  return python;
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
