// A source's rows, or a run's, a page at a time and newest first.
import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { counted, formatCount } from '../../../shared/base/display.js';
import type { DownloadFormat, SourceView } from '../calls.js';
import { Action, type Question } from './actions.js';
import { ask } from './api.js';
import { type Row, readRow } from './json.js';
import { useAnswer } from './live.js';
import { Badge, Button, Card, type Column, Empty, Table, type Tone, Trouble } from './parts.js';
import { linkTo } from './route.js';
import { Value } from './value.js';

const PAGE = 25;
const MOST_COLUMNS = 200;
const OP_TONES: Record<Row['op'], Tone> = { insert: 'good', update: 'busy', delete: 'bad' };

export const Op = ({ row: { op } }: { row: Row }): VNode => <Badge tone={OP_TONES[op]}>{op}</Badge>;

export function FindKey({ source, sought }: { source: string; sought?: string }): VNode {
  return (
    <form
      class="find"
      onSubmit={(event) => {
        event.preventDefault();
        location.hash = linkTo({ source, key: String(new FormData(event.currentTarget).get('key')) });
      }}
    >
      <input type="search" name="key" aria-label="Key" placeholder="A whole key" defaultValue={sought} required />
      <button type="submit">Find</button>
    </form>
  );
}

const download = ({ source, keys }: SourceView): Question => ({
  title: `Download ${source}`,
  text: 'The file is what `weir cat` or `weir export` gives.',
  fields: (
    <div class="fields">
      <label>
        Rows
        <select name="rows">
          <option value="latest">The newest of each key ({formatCount(keys)})</option>
          <option value="all">Every insert, update and delete</option>
        </select>
      </label>
      <label>
        Format
        <select name="format">
          <option value="jsonl">JSON Lines</option>
          <option value="csv">CSV</option>
          <option value="parquet">Parquet</option>
        </select>
      </label>
    </div>
  ),
  verb: 'Download',
  async go(answers) {
    const format = answers.get('format') as DownloadFormat;
    const href = await ask('download', { source, format, latest: answers.get('rows') === 'latest' });
    Object.assign(document.createElement('a'), { href, download: '' }).click();
  },
});

function RowTable({ source, rows, empty }: { source: string; rows: Row[]; empty: string }): VNode {
  // The table is large, and the page is drawn again at every look.
  return useMemo(() => {
    const names = [...new Set(rows.flatMap(({ fields }) => [...fields.keys()]))];
    const columns: Column<Row>[] = [
      {
        heading: '_weir.key',
        cell: ({ key }) => (
          <a class="value" href={linkTo({ source, key })} title="Open as JSON, with its history">
            {key}
          </a>
        ),
      },
      { heading: '_weir.op', cell: (row) => <Op row={row} /> },
      ...names
        .slice(0, MOST_COLUMNS)
        .map((heading): Column<Row> => ({ heading, cell: ({ fields }) => <Value value={fields.get(heading)} /> })),
    ];
    return (
      <>
        {names.length > MOST_COLUMNS && (
          <Empty
            text={`${counted(names.length - MOST_COLUMNS, 'more field')} have no column. Open a row to see all.`}
          />
        )}
        <Table items={rows} columns={columns} empty={empty} look="data" />
      </>
    );
  }, [rows, rows.length === 0 && empty]);
}

export function Rows({ view, run }: { view: SourceView; run?: string }): VNode {
  const { source } = view;
  /** Where each page that was passed on the way began. With none, the page follows the newest rows. */
  const [trail, setTrail] = useState<number[]>([]);
  const [hasJumped, setJumped] = useState(false);
  const from = trail.at(-1);
  const version = from === undefined ? view.outputVersion : view.rewriteVersion;
  const { result, error, isLoading } = useAnswer('rows', { source, run, from, limit: PAGE }, version);
  const rows = useMemo(() => result?.lines.map(readRow) ?? [], [result]);
  const { lowest = 1, highest = 0, older = null } = result ?? {};
  const [first, last] = [rows[0], rows.at(-1)];

  function newer(): void {
    // After a jump to the oldest rows there is no trail to go back along.
    const isNear = trail.length > 1 || (from ?? 0) + PAGE >= highest || !hasJumped;
    setTrail(isNear ? trail.slice(0, -1) : [(from ?? 0) + PAGE]);
  }
  const jump = (to: number[]): void => {
    setJumped(to.length > 0);
    setTrail(to);
  };
  const [atNewest, atOldest] = [isLoading || from === undefined, isLoading || older === null];
  const tools = run === undefined && highest > 0 && (
    <>
      <FindKey source={source} />
      <Action work={({ confirm }) => confirm(download(view))}>Download…</Action>
    </>
  );
  const sealing = view.unsealedRows > 0 ? ` ${counted(view.unsealedRows, 'row')} will show once they are sealed.` : '';
  return (
    <Card title="Rows" action={tools}>
      <Trouble text={error} />
      {result && (
        <RowTable
          source={source}
          rows={rows}
          empty={`${run ? 'This run has sealed no row.' : 'There is no row.'}${sealing}`}
        />
      )}
      {(first || from !== undefined) && (
        <footer class="spread">
          <small>
            {first && last && `Rows ${formatCount(first.seq)} to ${formatCount(last.seq)}, the newest first.`}
          </small>
          <div class="buttons">
            <Button isOff={atNewest} onPress={() => jump([])}>
              Newest
            </Button>
            <Button isOff={atNewest} onPress={newer}>
              Newer
            </Button>
            <Button isOff={atOldest} onPress={() => setTrail([...trail, older ?? 0])}>
              Older
            </Button>
            <Button isOff={atOldest} onPress={() => jump([lowest + PAGE - 1])}>
              Oldest
            </Button>
          </div>
        </footer>
      )}
    </Card>
  );
}
