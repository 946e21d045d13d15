import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const SCRIPT = fileURLToPath(new URL('simulate.mjs', import.meta.url));

/** Runs `npm run simulate` with these arguments, and gives its exit code and output. */
export function simulate(...args: string[]): Promise<{ code: unknown; stdout: string }> {
  return new Promise((resolve, reject) =>
    execFile(process.execPath, [SCRIPT, ...args], { maxBuffer: 2 ** 28 }, (error, stdout, stderr) =>
      stdout ? resolve({ code: error?.code ?? 0, stdout }) : reject(new Error(stderr)),
    ),
  );
}
