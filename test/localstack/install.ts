// Installs LocalStack once, into a cache outside the checkout. A change of the pins gives a new folder.
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const REQUIREMENTS = fileURLToPath(new URL('requirements.txt', import.meta.url));

const run = (command: string, ...args: string[]) => promisify(execFile)(command, args, { maxBuffer: 2 ** 26 });
const succeeds = (attempt: Promise<unknown>) =>
  attempt.then(
    () => true,
    () => false,
  );

/** A `python3.13` on the path may be a version manager's stub, or lack venv, so the test is to use it. */
async function createPython(prefix: string): Promise<void> {
  if (await succeeds(run('python3.13', '-m', 'venv', prefix))) return;
  rmSync(prefix, { recursive: true, force: true });
  if (!(await succeeds(run('micromamba', '--version')))) {
    throw new Error('LocalStack needs python3.13 or micromamba on the PATH. Install one, or set AWS_ENDPOINT_URL.');
  }
  await run(
    'micromamba',
    'create',
    '-y',
    '-p',
    prefix,
    '--override-channels',
    '-c',
    'conda-forge',
    'python=3.13',
    'pip',
  );
}

/** Gives the Python that has LocalStack. */
export async function installLocalStack(): Promise<string> {
  const pins = createHash('sha256').update(readFileSync(REQUIREMENTS)).digest('hex').slice(0, 12);
  const prefix = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'weir', `localstack-${pins}`);
  const python = join(prefix, 'bin', 'python');
  const finished = join(prefix, 'installed');
  if (existsSync(finished) && existsSync(python)) return python;

  console.error(`Installing LocalStack into ${prefix}`);
  rmSync(prefix, { recursive: true, force: true });
  await createPython(prefix);
  await run(python, '-m', 'pip', 'install', '--quiet', '--no-compile', '--requirement', REQUIREMENTS);
  writeFileSync(finished, '');
  return python;
}
