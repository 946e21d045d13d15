// The README and the pages under docs/, each split into its fenced blocks and the prose around them.
import { readdirSync, readFileSync } from 'node:fs';

const FENCED = /^```(\w*)\n(.*?)^```$/gms;

export function parsePage(path: string, text: string) {
  const prose = text.replace(FENCED, '');
  return {
    path,
    text,
    prose,
    /** The text of each block in one of these languages. */
    blocks: (...languages: string[]) =>
      [...text.matchAll(FENCED)].filter(([, language]) => languages.includes(language)).map(([, , block]) => block),
    /** What stands between backquotes. A span that holds a backquote stands between two. */
    spans: [...prose.matchAll(/(`+)(.+?)\1/gs)].map(([, , span]) => span.replaceAll('\n', ' ')),
  };
}

export type Page = ReturnType<typeof parsePage>;

export const readPage = (path: string): Page => parsePage(path, readFileSync(path, 'utf8'));

export const PAGES = ['README.md', ...readdirSync('docs').map((name) => `docs/${name}`)]
  .filter((path) => path.endsWith('.md'))
  .map(readPage);

/** The commands of a shell block, without its comments. */
export const commandsIn = (block: string): string[] =>
  block
    .replace(/(^|\s)#.*/gm, '')
    .split(/\n|&&|\|/)
    .map((command) => command.trim())
    .filter(Boolean);

export const wordsOf = (command: string): string[] =>
  [...command.matchAll(/"([^"]*)"|'([^']*)'|\S+/g)].map(([word, double, single]) => double ?? single ?? word);
