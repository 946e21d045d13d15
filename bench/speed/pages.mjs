// Saved real pages into Markdown: Weir's whole run against Trafilatura's extraction alone.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { peerFile, peerPython } from './install.mjs';
import { inTurns, measure, scratch, serving, weirProject } from './measure.mjs';
import { printGoal, printHeading, printMemoryGoal, printRatio, printResult } from './report.mjs';

const MANUALS = ['postgresql-doc-15/html', 'python3.11/html', 'git-doc', 'sqlite3'].map((name) =>
  join('/usr/share/doc', name),
);
/** One list of all the pages could have more links than Weir follows from a page. */
const PAGES_A_LIST = 1000;
const HTML = { 'content-type': 'text/html; charset=utf-8' };

/** Each page, gzipped. */
function savedPages(folders) {
  return folders.flatMap((folder) =>
    readdirSync(folder, { recursive: true })
      .filter((path) => /\.html(\.gz)?$/.test(path))
      .sort()
      .map((path) => {
        const bytes = readFileSync(join(folder, path));
        return path.endsWith('.gz') ? bytes : gzipSync(bytes);
      }),
  );
}

async function weir(pages, extracted) {
  const paths = pages.map((_, at) => `/page/${at}`);
  const bodies = new Map(paths.map((path, at) => [path, pages[at]]));
  const lists = [];
  for (let at = 0; at < paths.length; at += PAGES_A_LIST) {
    const links = paths.slice(at, at + PAGES_A_LIST).map((path) => `<a href="${path}">${path}</a>`);
    lists.push(`/list/${at}`);
    bodies.set(lists.at(-1), gzipSync(links.join('\n')));
  }
  const handle = ({ url }, response) =>
    bodies.has(url)
      ? response.writeHead(200, { ...HTML, 'content-encoding': 'gzip' }).end(bodies.get(url))
      : response.writeHead(404).end();

  return serving(handle, async (url) => {
    // One link deep, so the links of a saved page are read and resolved, and none is fetched.
    const start = lists.map((path) => url + path);
    const source = { type: 'site', start, follow: { maxDepth: 1 }, rate: 'unlimited', retry: { empty: [] } };
    const project = weirProject(source);
    const result = await project.run();
    const rows = [...project.rows()].filter((row) => row.url.startsWith(`${url}/page/`));
    if (new Set(rows.map((row) => row.url)).size < rows.length) throw new Error('Weir gave a page twice.');
    extracted.push(rows.filter((row) => row.markdown).length);
    return result;
  });
}

async function trafilatura(pages, mode) {
  const [folder, report] = [scratch(), join(scratch(), 'report.json')];
  for (const [at, page] of pages.entries()) writeFileSync(join(folder, `${at}.html.gz`), page);
  const command = [peerPython('trafilatura.txt'), peerFile('extract.py'), folder, mode, report];
  const { megabytes } = await measure(folder, command);
  return { ...JSON.parse(readFileSync(report, 'utf8')), megabytes };
}

export async function againstTrafilatura({ runs, peers, folder }) {
  const pages = savedPages(folder ? [folder] : MANUALS.filter(existsSync));
  if (pages.length === 0)
    throw new Error(`No .html or .html.gz file is in ${folder ?? MANUALS.join(', ')}. Give some with --folder.`);
  const megabytes = pages.reduce((sum, page) => sum + gunzipSync(page).length, 0) / 1e6;
  printHeading(`${pages.length} saved pages, ${megabytes.toFixed(0)} MB of HTML, into Markdown`, 'pages/s');
  const modes = peers ? ['fast', 'default'] : [];
  const extracted = [];
  const results = await inTurns(
    runs,
    () => weir(pages, extracted),
    modes.map((mode) => () => trafilatura(pages, mode)),
  );
  const names = ['Weir', ...modes.map((mode) => `Trafilatura, ${mode}`)];
  for (const [at, result] of results.entries()) printResult(names[at], pages.length, result);
  for (const [at, result] of results.entries())
    printRatio(`pages with Markdown, ${names[at]}`, at === 0 ? Math.min(...extracted) : result.extracted);
  if (peers) {
    const [ours, fast, usual] = results.map(({ cpu }) => cpu);
    printGoal("by CPU time, times Trafilatura's speed with fast=True", fast / ours, { atLeast: 5 });
    printRatio('and with its defaults', usual / ours);
  }
  printMemoryGoal(results[0]);
}
