import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { onTestFinished } from 'vitest';

const RUNTIME = `
  const loading = import(process.argv[1]);
  process.on('message', async (event) => {
    const context = { awsRequestId: crypto.randomUUID(), getRemainingTimeInMillis: () => 900_000 };
    const invoked = loading.then(({ handler }) => handler(event, context));
    process.send(await invoked.then((result) => ({ result }), (error) => ({ error: error.stack })));
  });`;

/** Runs a bundled function in a process of its own, as Lambda does, with no node_modules in reach. */
export function container(bundle: string, variables: Record<string, string>) {
  const entry = pathToFileURL(join(bundle, 'index.mjs')).href;
  const child = spawn(process.execPath, ['--input-type=module', '-e', RUNTIME, entry], {
    cwd: bundle,
    env: { ...process.env, ...variables },
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  const exited = once(child, 'exit').then(([code]) => [{ error: `The function exited with ${code}.` }]);
  onTestFinished(() => void child.kill());

  const invoke = async (event: object) => {
    child.send(event);
    const [{ result, error }] = await Promise.race([once(child, 'message'), exited]);
    if (error) throw new Error(error);
    return result;
  };
  return Object.assign(invoke, { kill: () => child.kill('SIGKILL') });
}
