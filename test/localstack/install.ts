import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { installPinned, run } from '../support/python-emulator.js';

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
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  await run('micromamba', 'create', '--yes', '--prefix', prefix, ...channel, 'python=3.13', 'pip');
}

/** Gives the Python that has LocalStack. */
export function installLocalStack(): Promise<string> {
  return installPinned('localstack', join(import.meta.dirname, 'requirements.txt'), createPython);
}
