import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { links, routes, serve } from '../support/origin.js';
import { jsonLines } from '../support/project.js';
import { projectWithWeir } from './installed.js';
import { commandsIn, parsePage, readPage, wordsOf } from './pages.js';

const SHOP = {
  '/': `<title>Shop</title>${links(['/p/1'])}`,
  '/p/1': '<title>Desk</title><main data-sku="A1"><h1>Oak desk</h1><p class="price">$1,299.50</p></main>',
};

/** Gives each command's output. In the section, and in its config, every origin becomes that of a loopback shop. */
async function follow(heading: string, project = projectWithWeir()) {
  const origin = await serve(routes(SHOP));
  const { path, text } = readPage('docs/first-crawl.md');
  const section = text.split('\n## ').find((part) => part.startsWith(heading)) ?? '';
  const { blocks } = parsePage(path, section.replace(/https?:\/\/[^/\s]+/g, origin.url));
  const printed: Record<string, string> = {};
  for (const [, name, ...words] of blocks('sh').flatMap(commandsIn).map(wordsOf)) {
    printed[name] = (await project.ok(name, ...words)).stdout;
    if (name === 'init') project.write('weir.config.yaml', blocks('yaml')[0]);
  }
  return printed;
}

test('a crawl with no config gives a row for each page', async () => {
  const { cat } = await follow('Crawl a site with no config');
  expect(jsonLines(cat)).toMatchObject([{ title: 'Shop' }, { title: 'Desk', markdown: '# Oak desk\n\n$1,299.50' }]);
});

test("the page's config gives the product, which the code of library.md does not write again", async () => {
  const project = projectWithWeir();
  const { preview, cat } = await follow('Choose your own fields', project);
  expect(preview).toContain('title: "Oak desk"');
  expect(jsonLines(cat)).toMatchObject([{ sku: 'A1', title: 'Oak desk', price: 1299.5, _weir: { op: 'insert' } }]);
  expect(readFileSync(join(project.dir, 'products.csv'), 'utf8')).toContain('A1,Oak desk,1299.50,');

  const [code] = readPage('docs/library.md').blocks('js');
  const { stdout } = await promisify(execFile)(process.execPath, [project.write('use.js', code)], { cwd: project.dir });
  expect(stdout).toBe('complete\n1 A1 insert\n');
});
