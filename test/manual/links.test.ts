import { existsSync, readdirSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, test } from 'vitest';
import { commandsIn, PAGES, type Page, parsePage, readPage, wordsOf } from './pages.js';

const FOLDERS = '.ci .github bench cli docs examples functions infra library schemas shared test'.split(' ');

const FILES = [
  ...readdirSync('.'),
  ...FOLDERS.flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => `${folder}/${name}`),
  ),
];

/** As GitHub names them. */
const anchorsOf = ({ prose }: Page): string[] =>
  [...prose.matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

const linksOf = ({ path, prose }: Page) =>
  [...prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, target, anchor]) => ({
    file: target ? posix.join(posix.dirname(path), target) : path,
    anchor,
  }));

const brokenLinks = (page: Page): string[] =>
  linksOf(page).flatMap(({ file, anchor }) => {
    if (file !== page.path && !existsSync(file)) return [file];
    const isThere = anchor === undefined || anchorsOf(file === page.path ? page : readPage(file)).includes(anchor);
    return isThere ? [] : [`${file}#${anchor}`];
  });

/** A path from one of our folders, or a source file's name. Those of a user's project and of the build are neither. */
const isOurs = (word: string): boolean =>
  /^[\w./-]+$/.test(word) &&
  !/^(dist\/|weir\.config\.|\.\w+$)/.test(word) &&
  (FOLDERS.some((folder) => word.startsWith(`${folder}/`)) || /\.(tsx?|[cm]js|py)$/.test(word));

/** A page may leave out the folders that its sentence or its table's heading has named. */
const missingPaths = ({ spans, blocks }: Page): string[] =>
  [...spans, ...blocks('sh').flatMap(commandsIn)]
    .flatMap(wordsOf)
    .filter(isOurs)
    .filter((word) => !FILES.some((file) => `/${file}`.endsWith(`/${word.replace(/\/$/, '')}`)));

test.for(PAGES)('each link and path in $path leads somewhere', (page) => {
  expect([...brokenLinks(page), ...missingPaths(page)]).toEqual([]);
});

test('a wrong link, anchor or path would be found', () => {
  const links = '[a](gone.md) [b](config.md#gone) [c](#gone) [d](config.md#the-file) [e](#the-aws-keys)';
  const page = parsePage('docs/page.md', `# The \`aws\` keys\n${links} \`shared/gone/\` \`gone.ts\` \`cli/\``);
  expect(brokenLinks(page)).toEqual(['docs/gone.md', 'docs/config.md#gone', 'docs/page.md#gone']);
  expect(missingPaths(page)).toEqual(['shared/gone/', 'gone.ts']);
});

test('the README leads to every page', () => {
  const linked = linksOf(readPage('README.md')).map(({ file }) => file);
  expect(PAGES.map(({ path }) => path).filter((path) => !linked.includes(path))).toEqual(['README.md']);
});
