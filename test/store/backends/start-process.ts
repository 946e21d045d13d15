import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';

const built = (path: string) => JSON.stringify(new URL(`../../../dist/shared/${path}`, import.meta.url));

/** Runs `script` with `dir`, `openEmbedded` and `changeRow` in scope. It prints the message of an error. */
export function start(dir: string, script: string, shell = '') {
  const source = `
    import { openEmbedded } from ${built('store/backends/embedded/open.js')};
    import { changeRow } from ${built('store/change-row.js')};
    const dir = ${JSON.stringify(dir)};
    try { ${script} } catch (error) { console.log(error.message); }`;
  const command = ['-c', `${shell} exec "$@"`, 'sh', process.execPath, '--input-type=module', '-e', source];
  const child = spawn('sh', command, { stdio: ['pipe', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const kill = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  onTestFinished(kill);
  return { child, kill, nextLine: async (): Promise<string> => (await lines.next()).value };
}
