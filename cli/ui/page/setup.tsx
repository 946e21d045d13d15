// What a source is: its settings, its fields and its files.
import type { VNode } from 'preact';
import type { FieldFill, Settings, ShardLine } from '../../../shared/app/read/detail-types.js';
import { formatBytes, formatCount, formatShare } from '../../../shared/base/display.js';
import type { SourceView } from '../calls.js';
import { Badge, Card, type Column, Empty, Pairs, Relative, Table } from './parts.js';
import { linkTo } from './route.js';

export function SettingsCard({ view, settings }: { view: SourceView; settings: Settings | null }): VNode {
  if (!settings)
    return (
      <Card title="Settings">
        <Empty text="This source is in the store, but not in the config." />
      </Card>
    );
  const { urls, schedule, timeZone, parent, key, rate, deletes, cursor } = settings;
  const codes = (texts: string[]): VNode[] | null => (texts.length > 0 ? texts.map((it) => <code>{it}</code>) : null);
  return (
    <Card title="Settings">
      <Pairs
        pairs={[
          ['Type', view.type],
          ['URL', codes(urls)],
          ['Parent', parent && <a href={linkTo({ source: parent })}>{parent}</a>],
          ['Schedule', schedule ? `${schedule}${schedule.startsWith('every') ? '' : ` (${timeZone})`}` : 'none'],
          ['Cursor', cursor ? codes([cursor]) : 'none'],
          ['Key', codes(key)],
          ['Rate', rate],
          ['Deletes', deletes && 'keys that a complete walk does not find'],
        ]}
      />
    </Card>
  );
}

export function Fields({ fields, source }: { fields: FieldFill[]; source: string }): VNode {
  const columns: Column<FieldFill>[] = [
    { heading: 'Field', kind: 'url', cell: ({ field }) => field },
    {
      heading: 'Filled',
      cell: ({ fill }) => (
        <span class="fill">
          <progress aria-hidden="true" value={fill} /> {formatShare(fill)}
        </span>
      ),
    },
    { heading: 'Usually', kind: 'number', cell: ({ usualFill }) => formatShare(usualFill) },
    {
      heading: 'Emptied',
      cell: ({ emptiedSinceRun: run }) =>
        run && (
          <a href={linkTo({ source, run })}>
            <Badge tone="bad">since {run}</Badge>
          </a>
        ),
    },
  ];
  return (
    <Card title="Fields">
      <Table items={fields} columns={columns} empty="No run has given records yet." />
    </Card>
  );
}

export function Shards({ shards, now }: { shards: ShardLine[]; now: string }): VNode {
  const columns: Column<ShardLine>[] = [
    { heading: 'Path', kind: 'code', cell: ({ path }) => path },
    { heading: 'Rows', kind: 'number', cell: ({ rows }) => formatCount(rows) },
    { heading: 'Size', kind: 'number', cell: ({ bytes }) => formatBytes(bytes) },
    { heading: 'Sealed', cell: ({ sealedAt }) => <Relative time={sealedAt} now={now} /> },
  ];
  return (
    <Card title="Newest shards">
      <Table items={shards} columns={columns} empty="No shard is sealed yet." />
    </Card>
  );
}
