// The reader is a process of its own, so these tests run the built code.
import { execFile } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { bundleFunctions } from '../../../dist/infra/bundle/functions.js';
import { readDocument } from '../../../dist/shared/formats/documents/read-document.js';
import { DOCX, docxOf, PDF, paragraph, pdfOf, pdfWith } from '../../support/documents.js';
import { links, reply, routes, serve } from '../../support/origin.js';
import { createProject } from '../../support/project.js';

const NEVER = new AbortController().signal;
const url = 'https://shop.example/report';

test('crawl --documents reads a PDF and a DOCX, and a damaged one fails alone', async () => {
  const table = {
    '/report.pdf': reply(pdfOf(['# 1 harvest', 'was *early*.', '', 'Barley rose.'], 'Harvest'), PDF),
    '/download': reply(docxOf(paragraph('Minutes', 'Heading1') + paragraph('We met in the café.')), {
      'content-type': 'application/octet-stream',
      'content-disposition': 'attachment; filename="Minutes.DOCX"',
    }),
    '/broken.docx': reply('not a zip', DOCX),
  };
  const site = await serve(routes({ ...table, '/': `<h1>Papers</h1>${links(Object.keys(table))}` }));
  const project = createProject();
  await project.exits(3, 'crawl', site.url, '--rate', 'unlimited', '--documents');
  const rows = Object.fromEntries(project.rows('crawl').map((row) => [new URL(row.url).pathname, row]));
  expect(Object.keys(rows).sort()).toEqual(['/', '/download', '/report.pdf']);
  expect(rows['/report.pdf']).toMatchObject({
    title: 'Harvest',
    description: null,
    markdown: '\\# 1 harvest\nwas \\*early\\*.\n\nBarley rose.',
    jsonLd: [],
  });
  expect(rows['/download']).toMatchObject({ title: 'Minutes', markdown: '# Minutes\n\nWe met in the café.' });
  expect((await project.json('failed', 'crawl'))[0].error).toContain('The DOCX cannot be read');
});

test.each([
  ['pdf', () => pdfWith(Buffer.alloc(200 * 2 ** 20, ' '))],
  ['docx', () => docxOf(' '.repeat(200 * 2 ** 20))],
] as const)('a swollen %s meets the limit of memory', async (kind, make) => {
  await expect(readDocument({ kind, url, body: make() }, NEVER, { memoryMb: 200, timeMs: 60_000 })).rejects.toThrow(
    'needs more memory to read than the limit of 200 MB',
  );
});

test('the reader is ended at the limit of time, and when the worker stops', async () => {
  const document = { kind: 'pdf', url, body: pdfOf(['Slow']) } as const;
  await expect(readDocument(document, NEVER, { memoryMb: 512, timeMs: 1 })).rejects.toThrow('takes longer');
  await expect(readDocument(document, AbortSignal.timeout(1))).rejects.toThrow('The worker stopped');
});

test('the Lambda bundle has the reader only with `documents`, and it reads with no other file', async () => {
  const { dir, write } = createProject();
  const bundle = async (name: string, options: object) => {
    const raw = { name: 'test', sources: { s: { type: 'site', start: url, ...options } } };
    const file = write('weir.config.json', JSON.stringify(raw));
    return (await bundleFunctions({ file, raw }, join(dir, name))).fetcher;
  };
  const plain = await bundle('plain', {});
  expect(existsSync(join(plain, 'document-reader.mjs'))).toBe(false);
  expect(readFileSync(join(plain, 'index.mjs'), 'utf8')).not.toMatch(/cheerio object|GlobalWorkerOptions|mammoth/);

  const fetcher = await bundle('documents', { documents: true });
  const script = `
    const [, reader, kind, file] = process.argv;
    const job = JSON.stringify({ kind, url: ${JSON.stringify(url)}, memoryMb: 256, parent: process.pid });
    const stdio = [require('node:fs').openSync(file), 'ignore', 'inherit', 'ipc'];
    require('node:child_process').spawn(process.execPath, [reader, job], { stdio, env: {} })
      .on('message', (reply) => console.log(JSON.stringify(reply)));`;
  for (const [kind, body] of Object.entries({ pdf: pdfOf(['Bundled']), docx: docxOf(paragraph('Bundled')) })) {
    const args = ['-e', script, join(fetcher, 'document-reader.mjs'), kind, write(`sample.${kind}`, body)];
    const { stdout } = await promisify(execFile)(process.execPath, args);
    expect(JSON.parse(stdout)).toMatchObject({ text: { markdown: 'Bundled' } });
  }
});
