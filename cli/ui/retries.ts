// The retry button runs `weir retry`. In a process of its own it reads the config afresh, so it uses the rules that were
// just mended, and the page needs no secret.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { messageOf } from '../../shared/base/errors.js';
import type { Flags } from '../command-line.js';
import { placeFlags } from '../command-line.js';
import { EXIT } from '../exit-codes.js';
import type { RetryState } from './overview.js';

const MAIN = fileURLToPath(new URL('../main.js', import.meta.url));
const KEPT_CHARS = 1_000;

export interface Retries {
  /** Does nothing while one is under way. */
  start(source: string): void;
  stateOf(source: string): RetryState;
  /** Lets each finish its open requests. */
  stop(): Promise<void>;
}

async function outcomeOf(child: ChildProcess): Promise<string> {
  const said = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name]?.setEncoding('utf8').on('data', (text: string) => {
      said[name] = (said[name] + text).slice(-KEPT_CHARS);
    });
  }
  const [code] = await once(child, 'close');
  const hasRun = code === EXIT.complete || code === EXIT.partial;
  return ((hasRun && said.stdout) || said.stderr).trim() || 'The retry was stopped.';
}

export function createRetries(flags: Flags): Retries {
  const working = new Map<string, { child: ChildProcess; ended: Promise<void> }>();
  const outcomes = new Map<string, string>();
  return {
    start(source) {
      if (working.has(source)) return;
      // Without the first `--`, Node would take `--env-file` for its own flag.
      const child = spawn(process.execPath, ['--', MAIN, 'retry', ...placeFlags(flags), '--', source], {
        stdio: ['ignore', 'pipe', 'pipe'],
      });
      const ended = outcomeOf(child)
        .catch(messageOf)
        .then((outcome) => {
          outcomes.set(source, outcome);
          working.delete(source);
        });
      outcomes.delete(source);
      working.set(source, { child, ended });
    },
    stateOf: (source) => ({ working: working.has(source), outcome: outcomes.get(source) }),
    async stop() {
      for (const { child } of working.values()) child.kill('SIGTERM');
      await Promise.all([...working.values()].map(({ ended }) => ended));
    },
  };
}
