import { loadTypeScript } from '../../test/support/load-typescript.mjs';
import { orders, ordersSource } from './api-rows.mjs';
import { peerFile, peerPython } from './install.mjs';
import { checkRows, inTurns, measure, scratch, serving, weirProject } from './measure.mjs';
import { printGoal, printHeading, printMemoryGoal, printResult } from './report.mjs';

export async function intoPostgres({ peers, runs, rows = 300_000 }) {
  const { queryPostgres, startPostgres } = await loadTypeScript(
    new URL('../../test/support/postgres.ts', import.meta.url),
  );
  printHeading(`${rows.toLocaleString('en')} API rows, merged into PostgreSQL; every row is checked`, 'rows/s');
  const { handle, expected } = orders(rows);
  const server = await startPostgres([]);

  /** Each run gets an empty database, and a server with nothing left to write. dlt insists on a password. */
  async function checked(who, table, run) {
    const url = (await server.newDatabase()).replace('@', ':unused-password@');
    await server.query('CHECKPOINT');
    const result = await run(url);
    const loaded = await queryPostgres(url, `SELECT to_json(t) AS row FROM shop.${table} t`);
    checkRows(
      who,
      loaded.map(({ row }) => row),
      expected,
    );
    await queryPostgres(url, 'DROP SCHEMA shop CASCADE');
    return result;
  }

  await serving(handle, async (api) => {
    const weir = () =>
      checked('Weir', 'bench', (url) =>
        weirProject(ordersSource(api), { to: { type: 'postgres', url, schema: 'shop' } }).run(),
      );
    const dlt = () =>
      checked('dlt', 'orders', (url) => {
        const folder = scratch();
        return measure(folder, [peerPython(), peerFile('merge.py'), api, url, folder]);
      });
    const [ours, theirs] = await inTurns(runs, weir, peers ? [dlt] : []);
    printResult('Weir', rows, ours);
    if (theirs) {
      printResult('dlt', rows, theirs);
      printGoal("times dlt's rows/s", theirs.seconds / ours.seconds, { atLeast: 2 });
    }
    printMemoryGoal(ours);
  }).finally(() => server.close());
}
