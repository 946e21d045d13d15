import { render, type VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Overview } from '../overview.js';
import { Charts } from './charts.js';
import { Failures } from './failures.js';
import { Health, Verdict } from './health.js';
import { useDetail, useHash, useOverview } from './live.js';
import { Empty, Prose } from './parts.js';
import { livePoints, type Point, runPoints } from './series.js';
import { Hosts, Rows, Runs, Shards } from './tables.js';

function Trouble({ text }: { text: string }): VNode {
  return (
    <div class="finding bad" role="alert">
      <Prose text={text} />
    </div>
  );
}

function Source({ status, live }: { status: Overview['sources'][number]; live: Point[] }): VNode {
  const { detail, error } = useDetail(status);
  return (
    <>
      <Health status={status} />
      {error && <Trouble text={error} />}
      <Charts live={live} byRun={runPoints(detail?.runs ?? [])} isRunning={status.state === 'running'} />
      {detail && (
        <>
          <Failures status={status} detail={detail} />
          <Runs runs={detail.runs} status={status} />
          <Hosts status={status} />
          <Rows sample={detail.sample} />
          <Shards shards={detail.shards} now={status.at} />
        </>
      )}
    </>
  );
}

function App(): VNode {
  const { overview, looks, error } = useOverview();
  const sources = overview?.sources ?? [];
  const ill = sources.filter(({ healthy }) => !healthy);
  // The page opens on what needs a look, and stays there when that is mended.
  const opening = useRef<string>(undefined);
  opening.current ??= (ill[0] ?? sources[0])?.source;
  const named = (name: string | undefined): (typeof sources)[number] | undefined =>
    sources.find(({ source }) => source === name);
  const shown = named(useHash()) ?? named(opening.current) ?? sources[0];
  const title = `${ill.length > 0 ? `(${ill.length} unhealthy) ` : ''}${overview ? `${overview.project} · ` : ''}Weir`;
  useEffect(() => {
    document.title = title;
  }, [title]);

  return (
    <div class="frame">
      <nav aria-label="Sources">
        <div class="brand">
          <img src="/icon.svg" alt="Weir" width={32} height={32} />
          <div>
            <strong>{overview?.project ?? 'Weir'}</strong>
            <small>{overview && `on ${overview.place}`}</small>
          </div>
        </div>
        {sources.map((status) => (
          <a key={status.source} href={`#${status.source}`} aria-current={status === shown ? 'page' : undefined}>
            <span>{status.source}</span>
            <Verdict status={status} />
          </a>
        ))}
      </nav>
      <main class={error ? 'stale' : undefined}>
        {error && <Trouble text={`${error}${overview ? ' What you see is out of date.' : ''}`} />}
        {!overview && !error && <Empty text="Loading…" />}
        {overview && shown && (
          <Source
            key={shown.source}
            status={shown}
            live={livePoints(looks.get(shown.source) ?? [], overview.smoothMs)}
          />
        )}
      </main>
    </div>
  );
}

render(<App />, document.body.appendChild(document.createElement('div')));
