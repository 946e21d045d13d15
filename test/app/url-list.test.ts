import { expect, test } from 'vitest';
import { checkUrls, listEntries } from '../../shared/app/add/url-list.js';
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
  ['rows that start with #', `order,url\n#1001,${A}\n# 2,"${B}"\n`],
  ['a column of row numbers', `#,url\n1,${A}\n2,"${B}"\n`],
  ['a comment that has a comma', `# URLs, from March\n${A}\n${B}\n`],
  ['a comma in a quoted heading', `"Price, net";url;image\n5;${A};${A}.jpg\n6;${B};${A}.png\n`],
  ['a postal address', `name,address,url\nOak,1 High Street,${A}\nElm,,"${B}"\n`],
  ['a heading with url in it', `Address;pageUrl;Image URL;URL rating\n${A}x;${A};${A}.jpg;3\n;${B};;4\n`],
  ['an image beside a link', `image_url;link\n${A}.jpg;${A}\n${A}.png;${B}\n`],
  ['headings in another language', `sep=;\nSeite;Aufrufe\n${A};1\n${B};2\nSumme;3\n`],
  ['decimal commas', `Page URL;Price, net\n${A};1,5\n${B};2,5\n`],
  ['empty cells', `name;url\nAsh;\nOak;${A}\nFir\nElm;${B}\n`],
  ['totals and a note', `Page URL;Visits\nGrand total;3\n${A};1\n${B};2\nTotal;3\n\nExported on 5 March\n`],
  ['a title that has a URL', `Site;https://a.example/\nLinks, March;\nurl;n\n${A};1\nurl;n\n${B};2\n`],
])('a list with %s', (_, text) => {
  expect(read(text)).toEqual([A, B]);
});

test.each(Object.entries(SAVED))('a list and a table saved with %s give the same URLs', (_, save) => {
  const urls = [A, 'https://a.example/café'];
  for (const text of [`${urls.join('\n')}\n`, `url;name\n${urls.join(';"a\nb"\n')};c\n`])
    expect(read(decodeSaved(Buffer.from(save(text)), 'urls.txt'))).toEqual(urls);
});

test('under a heading, commas and spaces are part of a URL', () => {
  const urls = [B, 'https://a.example/a,b c.pdf'];
  expect(read(`url\n${urls.join('\n')}`)).toEqual(urls);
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
  [`${A},Oak desk\n${A}`, /urls.txt:1 seems to have several columns/],
  [`${A};12\n${B};7`, /urls.txt:1 seems to have several columns/],
  [`"${A}","Oak"`, /urls.txt:1 seems to have several columns/],
  [`name,url\na,n/a\nb,${A}\nc,www.a.example`, /urls.txt:2: n\/a\n {2}urls.txt:4: www.a.example$/],
  [`url,image\nwww.a.example,${A}`, /urls.txt:2: www.a.example/],
  [`Old URL,New URL\n${A},${A}x`, /both "Old URL" and "New URL"/],
  [`name,url\na,${B}\n`, /line 2 has more cells than headings/],
  ['x\n'.repeat(25), /urls.txt:10: x\n {2}and 15 others$/],
])('%j is refused by line', (text, message) => {
  expect(() => read(text)).toThrow(message);
});

test.each(['', 'url\r', 'name,url\r'])('lines may end in a carriage return alone, after %j', (headings) => {
  const urls = ['https://shop.example/a', 'https://shop.example/b'];
  const rows = urls.map((url) => `${headings.includes(',') ? 'x,' : ''}${url}\r`);
  expect(read(headings + rows.join(''))).toEqual(urls);
});
