// The embedded store is worked only while a process runs, so the page starts `weir wait` for each run that it asks for.
// In a process of its own, a run neither slows the page nor ends it by a fault.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import type { RunRef } from '../../shared/app/runs/start.js';
import { messageOf } from '../../shared/base/errors.js';
import { type Flags, placeFlags } from '../command-line.js';
import { EXIT } from '../exit-codes.js';

const MAIN = fileURLToPath(new URL('../main.js', import.meta.url));
const KEPT_CHARS = 1_000;
const NO_FAULT: unknown[] = [EXIT.complete, EXIT.partial, EXIT.SIGINT, EXIT.SIGTERM];

export interface Workers {
  /** Does nothing if the run has a worker from here already. */
  start(run: RunRef): void;
  isWorking(run: RunRef): boolean;
  /** Why the run's last worker gave up, if it did. */
  faultOf(run: RunRef): string | undefined;
  /** Lets each finish its open requests. */
  stop(): Promise<void>;
}

async function faultOf(child: ChildProcess): Promise<string | undefined> {
  let said = '';
  child.stderr?.setEncoding('utf8').on('data', (text: string) => {
    said = (said + text).slice(-KEPT_CHARS);
  });
  const [code, signal] = await once(child, 'close');
  if (signal) return `The run's process was ended by ${signal}.`;
  return NO_FAULT.includes(code) ? undefined : said.trim();
}

export function createWorkers(flags: Flags): Workers {
  const working = new Map<string, { child: ChildProcess; ended: Promise<void> }>();
  const faults = new Map<string, { id: string; fault: string | undefined }>();
  const nameOf = ({ source, id }: RunRef): string => `${source} ${id}`;
  return {
    start(run) {
      const { source, id } = run;
      if (working.has(nameOf(run))) return;
      // Without the first `--`, Node would take `--env-file` for its own flag.
      const child = spawn(process.execPath, ['--', MAIN, 'wait', ...placeFlags(flags), '--', id, source], {
        stdio: ['ignore', 'ignore', 'pipe'],
        windowsHide: true,
      });
      const ended = faultOf(child)
        .catch(messageOf)
        .then((fault) => {
          faults.set(source, { id, fault });
          working.delete(nameOf(run));
        });
      faults.delete(source);
      working.set(nameOf(run), { child, ended });
    },
    isWorking: (run) => working.has(nameOf(run)),
    faultOf: ({ source, id }) => (faults.get(source)?.id === id ? faults.get(source)?.fault : undefined),
    async stop() {
      for (const { child } of working.values()) child.kill('SIGTERM');
      await Promise.all([...working.values()].map(({ ended }) => ended));
    },
  };
}
