import { join } from 'node:path';
import { installPinned, run } from '../../support/python-emulator.js';

/** Gives the Python that has it. */
export function installMiniStack(): Promise<string> {
  return installPinned('ministack', join(import.meta.dirname, 'requirements.txt'), (prefix) =>
    run(process.env.PYTHON ?? 'python3', '-m', 'venv', prefix),
  );
}

/** Vitest calls this before any file, so that two do not install at once. */
export async function setup() {
  if (!process.env.AWS_ENDPOINT_URL) await installMiniStack();
}
