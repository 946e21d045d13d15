import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { awsEnvironment } from '../../support/emulators.js';

export const ROOT = join(import.meta.dirname, '../../..');

/** A whole environment, with nothing of the developer's but the path, in which AWS and the CDK reach only `url`. */
export function toolEnvironment(url: string, home: string): NodeJS.ProcessEnv {
  return {
    ...awsEnvironment({ dynamodb: url, others: url }),
    PATH: process.env.PATH,
    HOME: home,
    CDK_HOME: join(home, '.cdk'),
    CDK_DISABLE_CLI_TELEMETRY: 'true',
    // It takes seconds a synth. The tests of the templates have it on.
    CDK_VALIDATION: 'false',
  };
}

export function runNode(args: string[], cwd: string, env: NodeJS.ProcessEnv, onNote?: (text: string) => void) {
  return new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) => {
    const options = { cwd, env, timeout: 240_000, killSignal: 'SIGKILL', maxBuffer: 2 ** 28 } as const;
    execFile(process.execPath, args, options, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    ).stderr?.on('data', (text) => onNote?.(text));
  });
}

export function runWeir(args: string[], cwd: string, env: NodeJS.ProcessEnv, onNote?: (text: string) => void) {
  return runNode([join(ROOT, 'dist/cli/main.js'), ...args], cwd, env, onNote);
}
