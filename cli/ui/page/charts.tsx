import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { formatDuration, formatRate, formatShare, formatTime } from '../../../shared/base/display.js';
import { Card, Switch } from './parts.js';
import type { Point } from './series.js';

/** The drawing is stretched to its box, so these are only units. */
const SIZE = 100;
const FEWEST_BARS = 8;

interface Measure {
  title: string;
  of(point: Point): number | null;
  format(value: number): string;
  /** So that next to nothing does not fill the chart. */
  leastTop: number;
}

const MEASURES: Measure[] = [
  { title: 'Throughput', of: ({ rate }) => rate, format: formatRate, leastTop: 1 },
  { title: 'Errors', of: ({ errorShare }) => errorShare, format: formatShare, leastTop: 0.1 },
  { title: 'Lag', of: ({ lagMs }) => lagMs, format: formatDuration, leastTop: 10_000 },
];

const shortTime = (at: number, withDay: boolean): string =>
  formatTime(at)
    .slice(withDay ? 5 : 11, withDay ? 16 : 19)
    .replace('T', ' ');

function Chart({ measure, points, isLive }: { measure: Measure; points: Point[]; isLive: boolean }): VNode {
  const { title, format } = measure;
  const [pointed, point] = useState<number>();
  const known = points.flatMap((each) => {
    const value = measure.of(each);
    return value === null ? [] : [{ at: each.at, value }];
  });
  const [first, last] = [known[0], known.at(-1)];
  const peak = Math.max(0, ...known.map(({ value }) => value));
  const top = Math.max(measure.leastTop, peak);
  const y = (value: number): number => SIZE * (1 - value / top);
  const slots = Math.max(FEWEST_BARS, known.length);
  const spanMs = last && first ? Math.max(1, last.at - first.at) : 1;
  const placed = known.map((each, index) => ({
    ...each,
    x: SIZE * (isLive ? (each.at - (first?.at ?? 0)) / spanMs : (slots - known.length + index + 0.5) / slots),
  }));
  const away = ({ x }: { x: number }): number => Math.abs(x - (pointed ?? SIZE));
  const [shown] = placed.toSorted((a, b) => away(a) - away(b));
  const line = placed.map(({ x, value }) => `${x},${y(value)}`).join(' ');
  const barWidth = (0.7 * SIZE) / slots;

  return (
    <figure class={`chart ${title.toLowerCase()}`}>
      <figcaption>
        {title} <strong>{shown ? format(shown.value) : '–'}</strong>
        <small>{pointed !== undefined && shown ? formatTime(shown.at) : last && `peak ${format(peak)}`}</small>
      </figcaption>
      <svg
        role="img"
        aria-label={last ? `${title}: ${format(last.value)}, with a peak of ${format(peak)}` : `${title}: nothing yet`}
        viewBox={`0 0 ${SIZE} ${SIZE}`}
        preserveAspectRatio="none"
        onPointerMove={({ clientX, currentTarget }) => {
          const { left, width } = currentTarget.getBoundingClientRect();
          point((SIZE * (clientX - left)) / width);
        }}
        onPointerLeave={() => point(undefined)}
      >
        <path class="grid" d={`M0 0H${SIZE}M0 ${SIZE / 2}H${SIZE}M0 ${SIZE}H${SIZE}`} />
        {isLive && placed.length > 1 && <polygon class="area" points={`0,${SIZE} ${line} ${SIZE},${SIZE}`} />}
        {isLive && <polyline class="line" points={line} />}
        {!isLive &&
          placed.map(({ x, value }) => {
            const height = Math.max(1.5, SIZE - y(value));
            return <rect x={x - barWidth / 2} y={SIZE - height} width={barWidth} height={height} />;
          })}
        {pointed !== undefined && shown && <path class="cursor" d={`M${shown.x} 0V${SIZE}`} />}
      </svg>
      <div class="axis">
        <span>{first ? `${isLive ? '' : 'since '}${shortTime(first.at, !isLive)}` : 'Nothing to chart yet'}</span>
        <span>{last && `${shortTime(last.at, !isLive)} UTC`}</span>
      </div>
    </figure>
  );
}

export function Charts({ live, byRun, isRunning }: { live: Point[]; byRun: Point[]; isRunning: boolean }): VNode {
  const [chosen, choose] = useState<boolean>();
  const isLive = chosen ?? isRunning;
  const action = (
    <Switch
      choices={[
        ['Live', true],
        ['By run', false],
      ]}
      chosen={isLive}
      choose={choose}
    />
  );
  return (
    <Card title="Activity" action={action}>
      <div class="charts">
        {MEASURES.map((measure) => (
          <Chart measure={measure} points={isLive ? live : byRun} isLive={isLive} />
        ))}
      </div>
    </Card>
  );
}
