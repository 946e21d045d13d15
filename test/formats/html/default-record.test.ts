import { describe, expect, test } from 'vitest';
import { pathsOf, SITE, site, siteConfig, valuesOf } from '../../sources/site/read.js';

const recordOf = async (html: string) => (await valuesOf({}, html))[0];
const ld = (json: string) => `<script type="application/ld+json">${json}</script>`;

test('a page gives its URL, title, description, Markdown and JSON-LD', async () => {
  const html = `<title> Green\n teas </title><meta name=Description content="Fresh">${ld('{"@type":"A"}')}<h1>Tea</h1>`;
  expect(await recordOf(html)).toEqual({
    url: `${SITE}/dir/page`,
    title: 'Green teas',
    description: 'Fresh',
    markdown: '# Tea',
    jsonLd: [{ '@type': 'A' }],
  });
});

test('a bare page still gives a record', async () => {
  expect(await recordOf('<svg><title>icon</title></svg>')).toMatchObject({
    title: null,
    description: null,
    markdown: '',
    jsonLd: [],
  });
});

test('JSON-LD is one list, whatever its wrapping, and a broken block is left out', async () => {
  const html = ['[{"n":1},{"n":2}]', '{broken', '//<![CDATA[\n{"n":"a\nb"}\n//]]>'].map(ld).join('');
  expect((await recordOf(html)).jsonLd).toEqual([{ n: 1 }, { n: 2 }, { n: 'a b' }]);
});

test.each([
  ['only the main content', '<div>menu</div><main><header><h1>A</h1></header><nav>crumbs</nav>b</main>', '# A\n\nb'],
  ['the body when main is empty', '<main></main><p>a', 'a'],
  [
    'no furniture',
    '<header>x</header><nav>x</nav><p>a<aside>x</aside><footer>x</footer><div role=navigation>x</div>',
    'a',
  ],
  [
    'nothing unseen',
    '<p>a<script>x</script><style>x</style><span hidden>x</span><i style="display: none">x</i><button>x</button>',
    'a',
  ],
  [
    'a heading inside a button-like header',
    '<article><h2><button>Question</button></h2>a</article>',
    '## Question\n\na',
  ],
  ['no menus known by their class', '<ul class="top nav"><li>x</ul><div class=navigation><h1>a</h1></div>', '# a'],
  ['line breaks only between lines', '<p>a<br>b</p><br><p>c', 'a  \nb\n\nc'],
  ['emphasis and code', '<p><b>a </b><em>b</em> <code>c_d</code> <del>e</del>', '**a** *b* `c_d` ~~e~~'],
  ['lists', '<ol start=9><li>a<ul><li>b</ul><li>c</ol>', '9. a\n   - b\n10. c'],
  [
    'code blocks',
    '<pre class=language-sql>SELECT *\n  <b>FROM</b> a &lt; b;</pre>',
    '```sql\nSELECT *\n  FROM a < b;\n```',
  ],
  [
    'absolute links and images',
    '<a href="a (1)">b</a> <img src=/i.png alt=c>',
    `[b](${SITE}/dir/a%20\\(1\\)) ![c](${SITE}/i.png)`,
  ],
  [
    'no script links, inline images or permalinks',
    '<h2>a<a href=#a>¶</a></h2><a href="javascript:x()">b</a><img src="data:image/png;base64,AA">',
    '## a\n\nb',
  ],
  [
    'text that stays text',
    '<p>&lt;script&gt; *a* [b](c) &amp;lt; 1 &lt; 2',
    '\\<script> \\*a\\* \\[b\\](c) \\&lt; 1 < 2',
  ],
  ['a tag split by markup as text', '<p>&lt;<span>img src=x&gt;</span>', '\\<img src=x>'],
  [
    'tables',
    '<table><tr><th>a<th>b<tr><td>1|2<td><p>3<p>4<tr><td><td>5</table>',
    '| a | b |\n| --- | --- |\n| 1\\|2 | 3 4 |\n|  | 5 |',
  ],
  [
    'spanning cells in their columns',
    '<table><tr><td colspan=2>a<tr><td rowspan=2>b<td>c<tr><td>d</table>',
    '| a |  |\n| --- | --- |\n| b | c |\n|  | d |',
  ],
  ['layout tables as blocks', '<table><tr><td><h1>a</h1><td>b</table>', '# a\n\nb'],
])('Markdown has %s', async (_name, html, markdown) => expect((await recordOf(html)).markdown).toBe(markdown));

describe('markdown', () => {
  const html =
    '<div id=page><main><h1>A</h1><p>b<p class=draft>c<div class=share><a href=/d>d</a></div></main></div><nav>e</nav>';
  const share = `[d](${SITE}/d)`;

  test.each([
    [{}, '# A\n\nb\n\nc'],
    [{ content: 'full' }, `# A\n\nb\n\nc\n\n${share}`],
    [{ exclude: ['main > .draft', 'h1'] }, 'b'],
    [{ content: 'full', exclude: '.draft' }, `# A\n\nb\n\n${share}`],
    [{ exclude: '#page' }, ''],
    [{ content: 'full', exclude: 'main' }, ''],
  ])('%j', async (markdown, expected) => expect((await valuesOf({ markdown }, html))[0].markdown).toBe(expected));

  test('a field gives all of its element but what is excluded', async () => {
    const extract = [{ fields: { text: { css: 'main', type: 'markdown' }, draft: '.draft' } }];
    expect(await valuesOf({ extract, markdown: { exclude: '.draft' } }, html)).toEqual([
      { text: `# A\n\nb\n\n${share}`, draft: 'c' },
    ]);
  });

  test('links are followed from what is left out', async () => {
    const { read } = await site({ markdown: { exclude: 'a' } });
    expect(pathsOf(await read('/page', html))).toEqual(['/d']);
  });

  test('a faulty selector is refused', () =>
    expect(siteConfig({ markdown: { exclude: ['p', 'a['] } })).rejects.toThrow(/markdown\.exclude.*CSS selector/s));

  test('a change makes every page be read again, whatever its validators', async () => {
    const sources = await Promise.all(
      [{}, { content: 'full' }, { exclude: 'p' }].map((markdown) => site({ markdown })),
    );
    expect(new Set(sources.map(({ source }) => source.traits.rulesDigest)).size).toBe(3);
  });
});
