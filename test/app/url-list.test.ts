import { expect, test } from 'vitest';
import { takeCheckedUrls } from '../../shared/app/add/checked-urls.js';
import { SAVED } from '../support/saved.js';

/** Chunks are tiny, so that they end inside lines, characters and line endings. */
async function read(saved: string | Buffer, chunkBytes = 7, parts: string[][] = []) {
  const bytes = Buffer.from(saved);
  async function* chunks() {
    for (let at = 0; at < bytes.length; at += chunkBytes) yield bytes.subarray(at, at + chunkBytes);
  }
  await takeCheckedUrls([], [{ name: 'urls.txt', chunks: chunks() }], async (part) => void parts.push(part));
  return parts.flat();
}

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
])('a list with %s', async (_, text) => {
  expect(await read(text)).toEqual([A, B]);
});

test.each(Object.entries(SAVED))('a list and a table saved with %s give the same URLs', async (_, save) => {
  const urls = [A, 'https://a.example/café'];
  for (const text of [`${urls.join('\n')}\n`, `url;name\n${urls.join(';"a\nb"\n')};c\n`])
    expect(await read(Buffer.from(save(text)), 1)).toEqual(urls);
});

test('under a heading, commas and spaces are part of a URL', async () => {
  const urls = [B, 'https://a.example/a,b c.pdf'];
  expect(await read(`url\n${urls.join('\n')}`)).toEqual(urls);
});

test('a URL inside a URL is one URL', async () => {
  const urls = [
    'https://a.example/web/2026/https://b.example/',
    'https://a.example/?to=https://b.example/,https://c.example/',
  ];
  expect(await read(urls.join('\n'))).toEqual(urls);
});

test('a URL is measured against the limit with its escapes', async () => {
  expect(await read(`https://a.example/${'a'.repeat(16_366)}`, 4_096)).toHaveLength(1);
  await expect(read(`${A}\nhttps://a.example/${'é'.repeat(3000)}`)).rejects.toThrow(
    'urls.txt:2 is over the limit of 16,384',
  );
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
])('%j is refused by line', async (text, message) => {
  await expect(read(text)).rejects.toThrow(message);
});

test.each(['', 'url\r', 'name,url\r'])('lines may end in a carriage return alone, after %j', async (headings) => {
  const urls = ['https://shop.example/a', 'https://shop.example/b'];
  const rows = urls.map((url) => `${headings.includes(',') ? 'x,' : ''}${url}\r`);
  expect(await read(headings + rows.join(''))).toEqual(urls);
});

test('a long list is stored in parts, in order, and not at all if its last line is bad', async () => {
  const urls = Array.from({ length: 3_000 }, (_, i) => `https://a.example/${i}/${'a'.repeat(1_000)}`);
  const parts: string[][] = [];
  await expect(read(`${urls.join('\n')}\nword`, 65_536, parts)).rejects.toThrow('urls.txt:3001: word');
  expect(parts).toEqual([]);
  expect(await read([...urls, urls[0]].join('\n'), 65_536, parts)).toEqual(urls);
  expect(parts).toHaveLength(2);
});

test('bytes that are not UTF-8, and a line with no end, are refused by line', async () => {
  await expect(read(Buffer.from(`${A}\r\n${A}\r\n${A}é\r\n`, 'latin1'))).rejects.toThrow('urls.txt:3:24: this is not');
  await expect(read(`${A}\n${'a'.repeat(4_000_001)}`, 2 ** 20)).rejects.toThrow('urls.txt:2: the line is over');
});
