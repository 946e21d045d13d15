// npm run bench -- [part...] [--no-peers] [--runs N] [--rows N] [--pages N] [--folder DIR].
// docs/performance.md gives the method.
import { cpus, loadavg } from 'node:os';
import { parseArgs } from 'node:util';
import { againstDlt } from './api-rows.mjs';
import { againstCrawlers, secondRun, tenTimesThePages } from './crawls.mjs';
import { intoPostgres } from './load.mjs';
import { againstTrafilatura } from './pages.mjs';
import { inBrowsers } from './render.mjs';
import { startUp } from './start-up.mjs';

const PARTS = {
  crawl: againstCrawlers,
  scale: tenTimesThePages,
  pages: againstTrafilatura,
  api: againstDlt,
  load: intoPostgres,
  render: inBrowsers,
  etags: secondRun,
  start: startUp,
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    'no-peers': { type: 'boolean' },
    runs: { type: 'string', default: '3' },
    rows: { type: 'string' },
    pages: { type: 'string' },
    folder: { type: 'string' },
  },
});
if (
  positionals.some((name) => !Object.hasOwn(PARTS, name)) ||
  !/^[1-9]\d*$/.test(values.runs) ||
  !/^[1-9]\d*0$/.test(values.pages ?? '10') ||
  !/^[1-9]\d*000$/.test(values.rows ?? '1000')
) {
  console.error(
    `Usage: npm run bench -- [${Object.keys(PARTS).join('|')}]... [--no-peers] [--runs N] [--rows N000] [--pages N0] [--folder DIR]`,
  );
  process.exit(2);
}

console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}`);
for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) {
  await PARTS[name]({
    runs: Number(values.runs),
    rows: values.rows && Number(values.rows),
    pages: values.pages && Number(values.pages),
    folder: values.folder,
    peers: !values['no-peers'],
  });
}
