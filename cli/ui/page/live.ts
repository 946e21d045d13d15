// What the page asks of the server, and when.
import { useEffect, useState } from 'preact/hooks';
import type { Detail } from '../../../shared/app/read/detail-types.js';
import type { SourceStatus } from '../../../shared/app/status/report.js';
import type { Overview } from '../overview.js';
import { ask } from './api.js';
import { type Look, withLook } from './series.js';

const AFTER_ERROR_MS = 3_000;

export interface Live {
  overview?: Overview;
  looks: Map<string, Look[]>;
  error?: string;
}

/** A hidden tab asks nothing, since on AWS each look is billed. */
export function useOverview(): Live {
  const [live, setLive] = useState<Live>({ looks: new Map() });
  useEffect(() => {
    async function look(): Promise<void> {
      if (document.hidden) return document.addEventListener('visibilitychange', look, { once: true });
      try {
        const overview = await ask<Overview>('overview');
        setLive(({ looks }) => ({
          overview,
          looks: new Map(overview.sources.map((each) => [each.source, withLook(looks.get(each.source) ?? [], each)])),
        }));
        setTimeout(look, overview.pollMs);
      } catch (error) {
        setLive((old) => ({ ...old, error: (error as Error).message }));
        setTimeout(look, AFTER_ERROR_MS);
      }
    }
    void look();
  }, []);
  return live;
}

/** Read again only when the status shows that it has changed, and never twice at once. */
export function useDetail(status: SourceStatus): { detail?: Detail; error?: string } {
  const version = [status.recentRuns[0]?.id, status.rows, status.failedTasks, status.waitingTasks].join();
  const [state, setState] = useState<{ detail?: Detail; error?: string; version?: string; isAsking?: boolean }>({});
  useEffect(() => {
    if (state.isAsking || state.version === version) return;
    setState({ ...state, isAsking: true });
    ask<Detail>(`sources/${status.source}`).then(
      (detail) => setState({ detail, version }),
      ({ message }: Error) => setState({ detail: state.detail, error: message }),
    );
  }, [status.at]);
  return state;
}

export function useHash(): string {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => addEventListener('hashchange', () => setHash(location.hash)), []);
  return hash.slice(1);
}
