import { describe, expect, test } from 'vitest';
import { MAX_NESTING } from '../../../shared/formats/html/limits.js';
import { parseTree } from '../../../shared/formats/html/parse-tree.js';
import { urlResolver } from '../../../shared/formats/html/resolve-url.js';
import { pageMarkdown } from '../../../shared/formats/markdown/markdown.js';

const markdownOf = (html) =>
  pageMarkdown(parseTree(`<!doctype html><body>${html}`), urlResolver('http://a.test/', 'utf-8'));
const cases = (name, rows) =>
  describe(name, () => test.each(rows)('%s', (_name, html, markdown) => expect(markdownOf(html)).toBe(markdown)));
const fenced = (code, language = '') => `\`\`\`${language}\n${code}\n\`\`\``;
const tex = (formula) => `$\`${formula}\`$`;

const HALF = '<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>';
cases('powers and formulas', [
  ['a power', '2<sup>64</sup>-2, H<sub>2</sub>O', '2<sup>64</sup>-2, H<sub>2</sub>O'],
  ['two notes', 'a<sup>1</sup><sup>2</sup>', 'a<sup>1</sup><sup>2</sup>'],
  ['raised by a style', '10<span style="vertical-align: super">3</span>', '10<sup>3</sup>'],
  ['in code', '<code>2<sup>8</sup></code><pre>4<sup>7</sup>8</pre>', `\`2\`<sup>\`8\`</sup>\n\n${fenced('4^7 8')}`],
  ['MathML', `3${HALF}4`, `3${tex('\\frac{1}{2}')}4`],
  [
    'roots, scripts and numbers side by side',
    '<math><mroot><mn>8</mn><mn>3</mn></mroot><msubsup><mi>x</mi><mn>1</mn><mn>2</mn></msubsup><mn>4</mn><mo>&it;</mo><mn>5</mn></math>',
    tex('\\sqrt[3]{8}x_{1}^{2}4\\ 5'),
  ],
  [
    'KaTeX on a line of its own',
    `a<span class=katex-display><span class=katex><math><semantics><mn>1</mn><annotation encoding=application/x-tex>x^2</annotation></semantics></math><span aria-hidden=true>x2</span></span></span>`,
    `a\n\n${fenced('x^2', 'math')}`,
  ],
  [
    'MathJax 2',
    `<span class=MathJax_Preview>x2</span><span class=MathJax>x2${HALF}</span><script type=math/tex>x<2</script>`,
    tex('x<2'),
  ],
  ['MathJax 3', `<mjx-container><svg></svg><mjx-assistive-mml aria-hidden=true>${HALF}`, tex('\\frac{1}{2}')],
  ['TeX that a script is to draw', '<span class="math notranslate">\\(a_1 * b\\)</span>', tex('a_1 * b')],
  [
    'MediaWiki',
    '<span class=mwe-math-element><span style=display:none><math alttext="e^x"></math></span><img src=f.svg></span>',
    tex('e^x'),
  ],
]);

const LINES = ['if a:', '', '    1'];
const lines = (wrap, between = '') => LINES.map((line, at) => wrap(line, at + 1)).join(between);
const [CODE, NUMBERS] = [LINES.join('\n'), '1\n2\n3'];
cases(
  'code keeps its lines',
  [
    ['breaks', `<pre>${LINES.join('<br>')}</pre>`],
    ['no <pre>', `<code>${LINES.join('<br>').replaceAll(' ', '&nbsp;')}</code>`],
    ['blocks', `<pre>${lines((line) => `<div class=line>${line}</div>`)}</pre>`],
    ['blocks and line feeds', `<pre>${lines((line) => `<div>${line}</div>`, '\n')}</pre>`],
    ['blocks and breaks', `<pre>${lines((line) => `<div>${line}<br></div>`)}</pre>`],
    ['Shiki', `<pre><code>${lines((line) => `<span class=line>${line}</span>`, '\n')}</code></pre>`],
    ['Shiki, minified', `<pre><code>${lines((line) => `<span class=line>${line}</span>`)}</code></pre>`],
    ['Pygments', `<pre>${lines((line, n) => `<span class=linenos>${n}</span>${line}\n`)}<button>Copy</button></pre>`],
    [
      'rehype-prism',
      `<pre class=line-numbers>${lines((line) => `<span class="code-line line-number">${line}\n</span>`)}</pre>`,
    ],
    [
      'Chroma',
      `<pre>${lines((line, n) => `<span style=display:flex><span style=user-select:none>${n}</span><span>${line}\n</span></span>`)}</pre>`,
    ],
    ['a table of two columns', `<table><tr><td><pre>${NUMBERS}</pre><td><pre>${CODE}</pre></table>`],
    [
      'GitHub',
      `<table>${lines((line) => `<tr>\n<td class=blob-num></td>\n<td class=blob-code>${line}</td>`, '\n')}</table>`,
    ],
    [
      'Rouge',
      `<pre><code><table><tr><td class=rouge-gutter><pre>${NUMBERS}</pre><td><pre>${CODE}</pre></table></code></pre>`,
    ],
    ['Doxygen', `<div class=fragment>${lines((line) => `<div class=line>${line}</div>`, '\n')}</div>`],
    ['rustdoc', `<pre class=src-line-numbers>${NUMBERS}</pre><pre>${CODE}</pre>`],
  ].map((row) => [...row, fenced(CODE)]),
);

cases(
  'code keeps its language',
  [
    ['Sphinx', '<div class="highlight-python3 notranslate"><div class=highlight><pre>a</pre></div></div>', 'python3'],
    ['Sphinx, unnamed', '<div class=highlight-default><div class=highlight><pre>a</pre></div></div>', ''],
    [
      'Sphinx, numbered',
      '<div class=highlight-c><table class=highlighttable><tr><td class=linenos><pre>1</pre><td class=code><pre>a</pre></table></div>',
      'c',
    ],
    ['MkDocs', '<div class="language-yaml highlight"><pre><code>a</code></pre></div>', 'yaml'],
    ['highlight.js', '<pre><code class="hljs language-c++">a</code></pre>', 'c++'],
    ['old highlight.js', '<pre><code class="hljs ruby">a</code></pre>', 'ruby'],
    ['Shiki', '<pre class="astro-code github-dark" data-language=ts>a</pre>', 'ts'],
    ['GitHub', '<div class="highlight highlight-source-shell notranslate"><pre>a</pre></div>', 'shell'],
    ['Docusaurus', '<div class="language-jsx theme-code-block"><div><pre class=prism-code>a</pre></div></div>', 'jsx'],
    ['MDN', '<pre class="brush: css notranslate">a</pre>', 'css'],
    ['Pandoc', '<pre class="sourceCode haskell"><code>a</code></pre>', 'haskell'],
    ["not the page's own language", '<main class=language-de><pre lang=de>a</pre></main>', ''],
    ['nothing that ends the fence', '<pre data-lang="`x">a</pre>', ''],
  ].map(([name, html, language]) => [name, html, fenced('a', language)]),
);

cases('lists', [
  ['a value', '<ol><li>a<li value=7>b<li>c</ol>', '1. a\n<!-- -->\n7. b\n8. c'],
  ['reversed', '<ol reversed><li>a<li hidden>x<li>b</ol>', '2. a\n<!-- -->\n1. b'],
  ['letters', '<ol type=A start=26><li><p>a<li>b</ol>', '- Z. a\n- AA. b'],
  [
    'Roman numerals',
    '<ol style="list-style-type: lower-roman" start=14><li><pre>a</pre></ol>',
    '- xiv.\n\n  ```\n  a\n  ```',
  ],
  ['below zero', '<ol start=-1><li>a<li>b</ol>', '- -1. a\n\n0. b'],
  ['an empty item', '<ol><li><li>b</ol>', '2. b'],
  ['a list directly in a list', '<ol><li>a</li><ul><li>b</ul><li>c</ol>', '1. a\n   - b\n2. c'],
  ['in a cell', '<table><tr><td>a<td><ol start=3><li>b<li>c</table>', '| a | 3. b 4. c |\n| --- | --- |'],
  [
    'tasks',
    '<ul><li><input type=checkbox disabled checked>a<li><input type=checkbox disabled> b</ul>',
    '- [x] a\n- [ ] b',
  ],
  ['terms', '<dl><dt>a <em>b</em><dd>c</dl>', '**a b**\n\nc'],
]);

const PROSE = 'Boards dry slowly. '.repeat(20).trim();
cases('what is not on show', [
  [
    'tabs, each under its name',
    '<ul role=tablist><li role=tab>A<li role=tab>B</ul><div><div role=tabpanel>a</div><div role=tabpanel hidden>b</div></div>',
    '**A**\n\na\n\n**B**\n\nb',
  ],
  [
    "MkDocs' tabs",
    '<div class=tabbed-labels><label>A</label><label>B</label></div><div><div class=tabbed-block>a</div><div class=tabbed-block>b</div></div>',
    '**A**\n\na\n\n**B**\n\nb',
  ],
  [
    'questions and their answers',
    '<button aria-controls=a>Why?</button><p id=a hidden>So.</p><h3><button aria-expanded=false>Cost</button></h3><p hidden>None.</p><button>Buy</button><p hidden>Sold',
    'Why?\n\nSo.\n\n### Cost\n\nNone.',
  ],
  ['a folded section', '<button aria-expanded=false>Shipping</button><p hidden>Free', 'Shipping\n\nFree'],
  ['details', '<details><summary>Why?</summary>So.</details>', 'Why?\n\nSo.'],
  ['no menu', '<p>a</p><button aria-expanded=false aria-controls=m>Menu</button><p id=m hidden>x', 'a'],
  [
    'a streamed part, in its place',
    '<main>a<!--$?--><template id=B:0></template><p>Loading</p><!--/$-->c</main><div hidden id=S:0><p>b</div>',
    'a\n\nb\n\nc',
  ],
  ['an only article that is hidden', `<h1>A</h1><div style=display:none><p>${PROSE}</div>`, `# A\n\n${PROSE}`],
  [
    'an only article in <noscript>',
    `<main>Wait</main><noscript><nav>x</nav><p>${PROSE}</noscript>`,
    `Wait\n\n${PROSE}`,
  ],
  ['no notice', `<h1>A</h1><noscript><h1>Turn on JavaScript</h1>${PROSE}</noscript>`, '# A'],
  ['no pop-up', `<h1>A</h1><div class=terms-modal hidden>${PROSE}</div>`, '# A'],
  ['no hidden part beside an article', `<p>${PROSE}</p><div hidden>${PROSE.repeat(3)}</div>`, PROSE],
]);

cases(
  'images have their real address',
  [
    ['data-src', '<img src=blank.gif data-src=oak.jpg>'],
    ['srcset', '<img src="data:," srcset="a,b.jpg 300w, oak.jpg 900w,c.jpg 600w">'],
    ['a template', '<img src=oak.jpg data-src="oak_{width}x.jpg">'],
    ['a picture', '<picture><source data-srcset=oak.jpg><img src=placeholder.png></picture>'],
    ['a fallback', '<img src="data:,"><noscript><img src=oak.jpg></noscript>'],
  ].map((row) => [...row, '![](http://a.test/oak.jpg)']),
);

cases('structure', [
  ['a link around blocks', '<a href=/x><h2>a</h2><p>b</p></a>', '## [a](http://a.test/x)\n\n[b](http://a.test/x)'],
  ['wrapped code in a sentence', '<p>a <code class=language-c>b\nc</code>', 'a `b c`'],
  ['a link in code', '<code>a <a href=/x>b c</a></code>', '`a` [`b c`](http://a.test/x)'],
  ['emphasis that stars cannot mark', '<s>20€</s>15€', '<del>20€</del>15€'],
  ['words whole under ruby', '<ruby>東<rp>(<rt>とう<rp>)</rp>京<rt>きょう</ruby>へ', '東京へ'],
  [
    "a table's head first, and no span out of it",
    '<table><caption>t<tfoot><tr><td>e<td>f<thead><tr><th rowspan=9><h3>a</h3><th>b<tbody><tr><td>c<td>d</table>',
    't\n\n| a | b |\n| --- | --- |\n| c | d |\n| e | f |',
  ],
  ['numbered rows of data', '<table><tr><td class=line-number>1<td>Nail</table>', '| 1 | Nail |\n| --- | --- |'],
]);

test.each(['<blockquote>', '<ul><li>', '<b><sup>', '<table><tr><td>', '<math><mrow>', '<pre><span>', '<dl><dt>'])(
  '%s is written at the deepest nesting allowed',
  (tags) => {
    const levels = tags.includes('table') ? 4 : tags.split('><').length;
    expect(markdownOf(`${tags.repeat((MAX_NESTING - 4) / levels)}deep`)).toContain('deep');
  },
);

cases(
  'a cell with only an icon',
  [
    ['a labelled drawing', '<svg role=img aria-label="No"></svg>', 'No'],
    ["a drawing's title", '<svg><title>Yes | *</title></svg>', 'Yes \\| \\*'],
    ['an icon font', '<i class="fa fa-check" title="Yes"></i>', 'Yes'],
    ['a hidden icon', '<i title="Yes" style="display:none"></i><i title="No"></i>', 'No'],
    ['an icon beside text', '<i aria-label="Info"></i> 5', '5'],
    ['a button', '<button><svg aria-label="Edit"></svg></button>', ''],
  ].map(([name, icon, text]) => [
    name,
    `<table><tr><th>Plan<th>SSO<tr><td>Free<td>${icon}</table>`,
    `| Plan | SSO |\n| --- | --- |\n| Free | ${text} |`,
  ]),
);
