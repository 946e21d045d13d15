import { join } from 'node:path';
import { peerFile, peerPython } from './install.mjs';
import { checkRows, inTurns, measure, rowsUnder, scratch, serving, weirProject } from './measure.mjs';
import { printGoal, printHeading, printMemoryGoal, printResult } from './report.mjs';
import { pick, times, words } from './words.mjs';

const PAGE = 1000;
const NOTES = times(997, (n) => words(n, 40).slice(0, 160));

/** About 300 bytes of JSON. It is flat, since dlt would move a nested list to a table of its own. */
const order = (id) => ({
  id,
  customer: `customer-${pick(id, 90_000)}`,
  status: ['open', 'paid', 'shipped'][id % 3],
  total: (101 + 2 * pick(id + 1, 40_000)) / 100,
  quantity: 1 + (id % 7),
  gift: id % 11 === 0,
  warehouse: `north-${id % 40}`,
  note: NOTES[pick(id + 2, NOTES.length)],
});

/** Every page is made beforehand, so that the server takes next to nothing from the client. */
export function orders(count) {
  const pages = times(count / PAGE, (page) => {
    const next = (page + 1) * PAGE < count ? String(page + 1) : null;
    return Buffer.from(JSON.stringify({ data: times(PAGE, (i) => order(page * PAGE + i)), next }));
  });
  function handle({ url }, response) {
    const { pathname, searchParams } = new URL(url, 'http://localhost');
    const page = pathname === '/orders' && pages[searchParams.get('after') ?? 0];
    if (!page) return response.writeHead(404).end();
    response.writeHead(200, { 'content-type': 'application/json', 'content-length': page.length }).end(page);
  }
  return { handle, expected: { count, numberOf: ({ id }) => id, record: order } };
}

export const ordersSource = (url) => ({
  type: 'api',
  request: { url: `${url}/orders` },
  records: 'data',
  paginate: { type: 'token', path: 'next', param: 'after' },
  rate: 'unlimited',
});

async function dlt(script, url) {
  const folder = scratch();
  const result = await measure(folder, [peerPython(), peerFile(script), url, folder]);
  const output = join(folder, 'out', 'shop', 'orders');
  await measure(folder, [peerPython(), peerFile('unpack-parquet.py'), output]);
  return { result, rows: rowsUnder(output) };
}

async function weir(url) {
  const project = weirProject(ordersSource(url));
  return { result: await project.run(), rows: project.rows() };
}

export async function againstDlt({ runs, peers, rows: count = 1_000_000 }) {
  printHeading(`${count.toLocaleString('en')} API rows of 300 bytes, 1,000 a page; every row is checked`, 'rows/s');
  const { handle, expected } = orders(count);
  const checked = (who, tool) => async () => {
    const { result, rows } = await serving(handle, tool);
    checkRows(who, rows, expected);
    return result;
  };
  const others = ['pipeline.py', 'parquet.py'].map((script) => checked(`dlt's ${script}`, (url) => dlt(script, url)));
  const [ours, jsonl, parquet] = await inTurns(runs, checked('Weir', weir), peers ? others : []);
  printResult('Weir', count, ours);
  if (peers) {
    printResult('dlt, JSONL', count, jsonl);
    printResult('dlt, Arrow to Parquet', count, parquet);
    printGoal("times dlt's rows/s into JSONL", jsonl.seconds / ours.seconds, { atLeast: 3 });
    printGoal("times dlt's rows/s into Parquet, with no keys", parquet.seconds / ours.seconds, { atLeast: 1 });
  }
  printMemoryGoal(ours);
}
