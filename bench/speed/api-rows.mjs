import { join } from 'node:path';
import { peerFile, peerPython } from './install.mjs';
import { checkRows, measure, rowsUnder, scratch, serving, weirProject } from './measure.mjs';
import { printHeading, printRatio, printResult } from './report.mjs';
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

export async function againstDlt({ peers }) {
  printHeading('1,000,000 API rows of 300 bytes, 1,000 a page, into gzipped JSONL; every row is checked', 'rows/s');
  const { handle, expected } = orders(1_000_000);
  await serving(handle, async (url) => {
    const project = weirProject(ordersSource(url));
    const ours = await project.run();
    checkRows('Weir', project.rows(), expected);
    printResult('Weir', expected.count, ours);
    if (peers) {
      const folder = scratch();
      const theirs = await measure(folder, [peerPython(), peerFile('pipeline.py'), url, folder]);
      checkRows('dlt', rowsUnder(join(folder, 'out', 'shop', 'orders')), expected);
      printResult('dlt', expected.count, theirs);
      printRatio("times dlt's rows/s", theirs.seconds / ours.seconds);
    }
  });
}
