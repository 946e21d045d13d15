import { expect, test } from 'vitest';
import { checkUrls, listEntries } from '../../cli/url-list.js';
import { decodeSaved } from '../../shared/config/saved-text.js';
import { SAVED } from '../support/saved.js';

const read = (text: string) => checkUrls(listEntries(text, 'urls.txt'));
const [A, B] = ['https://a.example/1#top', 'https://a.example/2?x=1,2'];

test.each([
  ['blank lines, spaces and repeats', `\n  ${A}\t\n\n${B}\n${A}`],
  ['comments', `# mine\n${A}  # the first\n#${A}\n${B}\n`],
  ['a heading and quotes', `URL\n"${A}"\n<${B}>\n`],
  ['empty columns', `${A},,\n"${B}",,\n,,\n`],
  ['a table', `name,url\na,${A}\n"b\nc","${B}"\n,\n`],
  ['a table with a title and semicolons', `Our pages\n\nLink;n\n${A};1\n${B};2\n`],
  ['a table with tabs', `n\tURL\n1\t${A}\n2\t${B}\n`],
])('a list with %s', (_, text) => {
  expect(read(text)).toEqual([A, B]);
});

test.each(Object.entries(SAVED))('a list and a table saved with %s give the same URLs', (_, save) => {
  const urls = [A, 'https://a.example/café'];
  for (const text of [`${urls.join('\n')}\n`, `url;name\n${urls.join(';"a\nb"\n')};c\n`])
    expect(read(decodeSaved(Buffer.from(save(text)), 'urls.txt'))).toEqual(urls);
});

test('a URL inside a URL is one URL', () => {
  const urls = [
    'https://a.example/web/2026/https://b.example/',
    'https://a.example/?to=https://b.example/,https://c.example/',
  ];
  expect(read(urls.join('\n'))).toEqual(urls);
});

test('a URL is measured against the limit with its escapes', () => {
  expect(read(`https://a.example/${'a'.repeat(16_366)}`)).toHaveLength(1);
  expect(() => read(`${A}\nhttps://a.example/${'é'.repeat(3000)}`)).toThrow('urls.txt:2 is over the limit of 16,384');
});

test.each([
  [`${A}\n\nftp://a.example/\nword`, /urls.txt:3: ftp:\/\/a.example\/\n {2}urls.txt:4: word$/],
  [`${A} ${B}`, /urls.txt:1/],
  [`${A},${B}`, /urls.txt:1/],
  [`${A}\tA title`, /urls.txt:1/],
  [`name,url\na,${A}\nb,\n`, /urls.txt:3: \(empty\)/],
  [`name,url\na,${B}\n`, /line 2 has more cells than headings/],
  ['x\n'.repeat(25), /urls.txt:10: x\n {2}and 15 others$/],
])('%j is refused by line', (text, message) => {
  expect(() => read(text)).toThrow(message);
});
