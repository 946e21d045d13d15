import { render, type VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { WithActions } from './actions.js';
import { type Live, useOverview } from './live.js';
import { Empty, Trouble } from './parts.js';
import { linkTo, type Route, useRoute } from './route.js';
import { Source } from './source.js';
import { Sources } from './sources.js';

function View({ live: { overview, looks, trouble }, route }: { live: Live; route: Route }): VNode | null {
  if (!overview) return trouble ? null : <Empty text="Loading…" />;
  const view = overview.sources.find(({ source }) => source === route.source);
  if (view)
    return (
      <Source key={view.source} view={view} overview={overview} looks={looks.get(view.source) ?? []} route={route} />
    );
  return (
    <>
      {route.source !== undefined && <div class="finding warn">The config has no source “{route.source}”.</div>}
      <Sources sources={overview.sources} />
    </>
  );
}

function Page(): VNode {
  // The route comes first, since reading it takes the token from the address.
  const route = useRoute();
  const live = useOverview();
  const { overview, trouble, answeredAt, isLocked, refresh } = live;
  const ill = overview?.sources.filter(({ healthy }) => !healthy).length ?? 0;
  const alarm = trouble ? '(out of date) ' : ill > 0 ? `(${ill} unhealthy) ` : '';
  const title = overview ? `${alarm}${overview.project} · Weir` : 'Weir';
  useEffect(() => {
    document.title = title;
  }, [title]);
  useEffect(() => {
    scrollTo(0, 0);
    if (isLocked) void refresh();
  }, [route]);
  const since = answeredAt && new Date(answeredAt).toLocaleTimeString();

  return (
    <WithActions isOff={trouble !== undefined} refresh={refresh}>
      <header class="top">
        <nav aria-label="Place">
          <a class="brand" href={linkTo({})}>
            <img src="/icon.svg" alt="" width={26} height={26} />
            {overview?.project ?? 'Weir'}
          </a>
          {overview && <a href={linkTo({})}>Sources</a>}
          {overview && route.source && <a href={linkTo({ source: route.source })}>{route.source}</a>}
          <small>{overview && `on ${overview.place}`}</small>
        </nav>
        <Trouble text={trouble && `${trouble}${since ? ` What you see is out of date: it is from ${since}.` : ''}`} />
      </header>
      <main class={trouble ? 'stale' : undefined}>
        {overview?.configFault && (
          <div class="finding bad" role="alert">
            <strong>The config is faulty, so this page keeps to the last good one.</strong>
            <pre>{overview.configFault}</pre>
          </div>
        )}
        <View live={live} route={route} />
      </main>
    </WithActions>
  );
}

render(<Page />, document.body.appendChild(document.createElement('div')));
