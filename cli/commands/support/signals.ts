import { setMaxListeners } from 'node:events';
import { EXIT } from '../../exit-codes.js';
import type { Output } from '../../print/output.js';

/** `npm run` and `timeout` forward a signal that the process has already received, so a repeat this soon is ignored. */
const ECHO_MS = 100;

export interface Stop {
  signal: AbortSignal;
  /** Set once a signal has come. */
  exitCode?: number;
}

/** The first SIGINT or SIGTERM asks for a stop. A second ends the process, which is as safe as any kill. */
export function stopOnSignals(out: Output, isWorking: boolean): Stop {
  const controller = new AbortController();
  const stop: Stop = { signal: controller.signal };
  setMaxListeners(0, stop.signal);
  let firstAt = 0;
  for (const name of ['SIGINT', 'SIGTERM'] as const) {
    process.on(name, () => {
      if (stop.exitCode === undefined) {
        stop.exitCode = EXIT[name];
        firstAt = performance.now();
        if (isWorking) out.note('Stopping once the open requests have finished; press Ctrl-C again to stop at once.');
        controller.abort();
      } else if (performance.now() - firstAt > ECHO_MS) {
        process.exit(EXIT[name]);
      }
    });
  }
  return stop;
}
