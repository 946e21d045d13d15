// One key: its newest row as JSON, and each earlier row with what changed.
import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { KeyHistory } from '../../../shared/app/read/detail-types.js';
import { counted, formatTime } from '../../../shared/base/display.js';
import type { SourceView } from '../calls.js';
import { Action } from './actions.js';
import { ask } from './api.js';
import { type Change, changesBetween, type Row, readRow, writeJson } from './json.js';
import { useAnswer } from './live.js';
import { Badge, Button, Card, type Column, Empty, Table, Trouble } from './parts.js';
import { linkTo } from './route.js';
import { FindKey, Op } from './rows.js';
import { JsonText, Value } from './value.js';

/** The search for earlier rows goes on by itself for this many calls, or until it has this many rows. */
const UNASKED = { calls: 8, rows: 20 };
const MOST_CHANGES = 200;

const ABSENT: Record<KeyHistory['state'], string> = {
  unknown: 'No row has this key. A key is matched whole, with its letter case.',
  erased: 'This key was erased.',
  live: "Retention has dropped this key's rows.",
  deleted: "Retention has dropped this key's rows.",
};

const CHANGE_COLUMNS: Column<Change>[] = [
  { heading: 'Field', kind: 'url', cell: ({ path }) => path },
  { heading: 'Before', cell: ({ before }) => <Value value={before} /> },
  { heading: 'After', cell: ({ after }) => <Value value={after} /> },
];

function AsJson({ row }: { row: Row }): VNode {
  return useMemo(
    () => (
      <pre class="json">
        <JsonText text={writeJson(row.whole, '')} />
      </pre>
    ),
    [row],
  );
}

function Version({ source, row, earlier }: { source: string; row: Row; earlier: Row | undefined }): VNode {
  const [isOpen, setOpen] = useState(false);
  const changes = useMemo(
    () => (row.op === 'update' && earlier ? changesBetween(earlier.fields, row.fields) : []),
    [row, earlier],
  );
  return (
    <li>
      <div class="spread">
        <span>
          <Op row={row} /> {formatTime(row.fetchedAt)}{' '}
          <small>
            <a href={linkTo({ source, run: row.run })}>{row.run}</a>
          </small>
        </span>
        <button type="button" class="small" aria-pressed={isOpen} onClick={() => setOpen(!isOpen)}>
          JSON
        </button>
      </div>
      {changes.length > 0 && (
        <div class="changes">
          <Table items={changes.slice(0, MOST_CHANGES)} columns={CHANGE_COLUMNS} empty="" />
        </div>
      )}
      {changes.length > MOST_CHANGES && (
        <Empty text={`And ${counted(changes.length - MOST_CHANGES, 'more change')}.`} />
      )}
      {isOpen && <AsJson row={row} />}
    </li>
  );
}

interface Search {
  rows: Row[];
  older: number | null;
  /** How many more calls may go unasked. */
  calls: number;
  error?: string;
}

function History({ source, newest }: { source: string; newest: Row }): VNode {
  const [search, setSearch] = useState<Search>({ rows: [newest], older: newest.seq, calls: UNASKED.calls });
  const { rows, older, calls } = search;
  useEffect(() => {
    if (older === null || calls === 0) return;
    ask('key', { source, key: newest.key, from: older }).then(
      (found) => {
        const bySeq = new Map([...found.lines.map(readRow), ...rows].map((row) => [row.seq, row]));
        const all = [...bySeq.values()].sort((a, b) => b.seq - a.seq);
        setSearch({ rows: all, older: found.older, calls: all.length >= UNASKED.rows ? 0 : calls - 1 });
      },
      ({ message }: Error) => setSearch({ rows, older, calls: 0, error: message }),
    );
  }, [search]);
  return (
    <Card title="History">
      <ol class="history">
        {rows.map((row, at) => (
          <Version key={row.seq} source={source} row={row} earlier={rows[at + 1]} />
        ))}
      </ol>
      <Trouble text={search.error} />
      {older !== null && (
        <footer class="spread">
          <small>{counted(older, 'earlier row')} of the source are still to be searched.</small>
          <Button isOff={calls > 0} onPress={() => setSearch({ rows, older, calls: UNASKED.calls })}>
            {calls > 0 ? 'Searching…' : 'Search further back'}
          </Button>
        </footer>
      )}
    </Card>
  );
}

export function KeyView({ view, sought }: { view: SourceView; sought: string }): VNode {
  const { source } = view;
  const { result, error } = useAnswer('key', { source, key: sought }, view.outputVersion);
  const line = result?.lines[0];
  const newest = useMemo(() => (line === undefined ? undefined : readRow(line)), [line]);
  const tools = (
    <>
      <FindKey source={source} sought={sought} />
      {newest && <Action work={() => navigator.clipboard.writeText(writeJson(newest.whole, ''))}>Copy</Action>}
    </>
  );
  return (
    <div class="beside">
      <Card title="Row" action={tools}>
        <Trouble text={error} />
        {result && !newest && <Empty text={ABSENT[result.state]} />}
        {result?.state === 'deleted' && <Badge tone="bad">deleted</Badge>}
        {newest && <AsJson row={newest} />}
      </Card>
      {newest && <History key={newest.seq} source={source} newest={newest} />}
    </div>
  );
}
