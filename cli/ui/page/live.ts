// What the page asks of the server, and when.
import { useEffect, useRef, useState } from 'preact/hooks';
import type { CallName, Calls, Overview, SourceView } from '../calls.js';
import { ask, NotAllowed } from './api.js';
import { type Look, withLook } from './series.js';

const AFTER_ERROR_MS = 2_000;
/** An answer is late once it has taken this much longer than the time between two looks. */
const LATE_MS = 2_500;

export interface Live {
  overview?: Overview;
  looks: Map<string, Look[]>;
  /** When the last answer came. */
  answeredAt?: number;
  /** Why what is on show may be out of date. */
  trouble?: string;
  isLocked?: boolean;
}

/** A hidden tab asks nothing, since on AWS each look is billed. `refresh` looks at once. */
export function useOverview(): Live & { refresh(): Promise<void> } {
  const [live, setLive] = useState<Live>({ looks: new Map() });
  const [refresh] = useState(() => {
    let [latest, pollMs, timer] = [0, 1_000, 0];
    return async function look(): Promise<void> {
      clearTimeout(timer);
      if (document.hidden) return;
      const own = ++latest;
      const warn = (trouble: string, isLocked = false): void => {
        if (own === latest) setLive((old) => ({ ...old, trouble, isLocked }));
      };
      // A suspended process still accepts connections, so the request neither fails nor ends.
      const late = setTimeout(warn, pollMs + LATE_MS, 'Weir does not answer. Is `weir ui` suspended?');
      let waitMs = AFTER_ERROR_MS;
      try {
        const overview = await ask('overview', {});
        pollMs = waitMs = overview.pollMs;
        if (own !== latest) return;
        setLive(({ looks }) => ({
          overview,
          answeredAt: Date.now(),
          looks: new Map(overview.sources.map((each) => [each.source, withLook(looks.get(each.source) ?? [], each)])),
        }));
      } catch (error) {
        warn((error as Error).message, error instanceof NotAllowed);
      } finally {
        clearTimeout(late);
        if (own === latest) timer = setTimeout(look, waitMs);
      }
    };
  });
  useEffect(() => {
    document.addEventListener('visibilitychange', refresh);
    void refresh();
  }, []);
  return { ...live, refresh };
}

export interface Answer<Result> {
  result?: Result | undefined;
  error?: string | undefined;
  /** `result` is still that of an earlier input. */
  isLoading: boolean;
}

/**
 * Asks whenever the input or `version` changes, and never twice at once. After a failure it asks again in a while.
 */
export function useAnswer<Name extends CallName>(
  name: Name,
  input: Calls[Name]['input'],
  version: string,
): Answer<Calls[Name]['result']> {
  type State = { result?: Calls[Name]['result']; error?: string; asked?: string; version?: string };
  const [state, setState] = useState<State>({});
  const isAsking = useRef(false);
  const asked = JSON.stringify(input);
  useEffect(() => {
    if (isAsking.current || (state.asked === asked && state.version === version)) return;
    isAsking.current = true;
    const settle = (next: State): void => {
      isAsking.current = false;
      setState({ ...next, asked, version });
    };
    ask(name, input).then(
      (result) => settle({ result }),
      ({ message }: Error) => {
        settle({ error: message });
        setTimeout(() => setState((old) => (old.error ? { ...old, version: undefined } : old)), 5 * AFTER_ERROR_MS);
      },
    );
  }, [asked, version, state]);
  return { result: state.result, error: state.error, isLoading: state.asked !== asked };
}

/** Changes whenever the source's failed and waiting tasks may have. */
export const tasksVersion = ({ failedTasks, waitingTasks, recentRuns, run, queuedRun }: SourceView): string =>
  [failedTasks, waitingTasks, recentRuns[0]?.end, run?.id, run?.failed, queuedRun?.id].join();
