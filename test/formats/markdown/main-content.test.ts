import { describe, expect, test } from 'vitest';
import { parseTree } from '../../../shared/formats/html/parse-tree.js';
import { urlResolver } from '../../../shared/formats/html/resolve-url.js';
import { pageMarkdown } from '../../../shared/formats/markdown/markdown.js';

const markdownOf = (html: string, content: 'main' | 'full' = 'main') =>
  pageMarkdown(parseTree(`<!doctype html>${html}`), urlResolver('http://a.test/', 'utf-8'), { content });
const times = (count: number, part: (at: number) => string) =>
  Array.from({ length: count }, (_, at) => part(at)).join('');

const SENTENCE = 'Green oak dries for a year for each inch of its thickness, and warps if it is hurried.';
const paragraphs = (count: number, word = 'Story') =>
  times(count, (at) => `<p>${word} ${at}. ${SENTENCE} ${SENTENCE}</p>`);
const links = (count: number, word: string) =>
  `<ul>${times(count, (at) => `<li><a href="/${at}">${word} number ${at}</a>`)}</ul>`;
const cards = (count: number, word: string) =>
  times(
    count,
    (at) => `<div><img src=/${at}.png><h3><a href="/${at}">${word} number ${at}</a></h3><p>${SENTENCE}</div>`,
  );
const HEAD = '<title>Drying oak | The Bench</title><meta property=og:type content=article>';
const STORY = ['# Drying oak', 'Story 0.', 'Story 5.'];
/** An article that has no name but its headline, with one more part in its text or after it. */
const story = (within: string, after = '') =>
  `${HEAD}<div><h1>Drying oak</h1><div>${paragraphs(6)}${within}</div>${after}</div>`;

/** In each page, `main` has the texts that are listed, and drops all that says "Noise", which `full` has. */
function cases(name: string, rows: [name: string, html: string, has: string[]][]): void {
  describe(name, () =>
    test.each(rows)('%s', (_name, html, has) => {
      const markdown = markdownOf(html);
      expect(has.filter((text) => !markdown.includes(text))).toEqual([]);
      expect(markdown).not.toContain('Noise');
      expect(markdownOf(html, 'full')).toContain('Noise');
    }),
  );
}

cases('an article loses', [
  ['its comments, though they are longer', story('', `<div id=comments>${paragraphs(30, 'Noise')}</div>`), STORY],
  [
    'comments that have no wrapper',
    story(times(3, () => `<div class=comment><time>May</time>${paragraphs(1, 'Noise')}</div>`)),
    STORY,
  ],
  [
    'a longer sidebar',
    story('', `<div class=rightSidebar>${times(9, () => `<div>${paragraphs(1, 'Noise')}</div>`)}</div>`),
    STORY,
  ],
  ['a share bar', story('<div class="post__share-bar">Noise on <a href=/x>X</a></div>'), STORY],
  ['a form', story('<form><p>Noise each week</p><input name=email></form>'), STORY],
  ['a titled list of other stories', story(`<h2>Related stories</h2>${links(3, 'Noise')}`), STORY],
  ['cards with no name', story(`<div>${cards(3, 'Noise')}</div>`), STORY],
  ['a pointer to another story', story('<p>Read more: <a href=/b>Noise about ash and elm</a>'), STORY],
  ['a box after its text', story('', `<div class=x1>${paragraphs(1, 'Noise')}</div>`), STORY],
  ['what is above its headline', `<div><b>Noise since 1902</b></div>${story('')}`, STORY],
  ['a copy for small screens', story('<p class="md:hidden">Noise</p><p class="hidden md:block">Wide</p>'), ['Wide']],
  [
    'the next story',
    `${HEAD}<article><h1>Drying oak</h1>${paragraphs(6)}</article><article><h1>Noise</h1>${paragraphs(5, 'Noise')}</article>`,
    STORY,
  ],
  [
    "a photograph's caption, but not the photograph or a numbered caption",
    story(
      '<figure><img src=/a.png><figcaption>Noise</figcaption></figure><figure><figcaption>Figure 2: Rings</figure>',
    ),
    ['a.png', 'Figure 2: Rings'],
  ],
  [
    'its byline, but not its standfirst',
    `${HEAD}<article><header><h1>Drying oak</h1><div class=meta><p class=standfirst>Go slowly.</p>
      <span class=byline>By Noise</span></div></header><div>${paragraphs(6)}</div></article>`,
    [...STORY, 'Go slowly.'],
  ],
  [
    'the same in Japanese',
    `<title>木の乾燥</title><article><h1>木の乾燥</h1><div>${times(6, () => `<p>${'樫の木は厚さ一寸につき一年かけて乾かします。'.repeat(2)}`)}</div>
      <div><h2>関連記事</h2>${links(4, 'Noise')}</div></article>`,
    ['# 木の乾燥', '樫の木は'],
  ],
]);

cases('other pages', [
  [
    'a thread keeps its posts, without profiles and signatures',
    `<h1>Why does oak warp?</h1><div class=comments>${times(
      4,
      (at) => `<div class=comment><b class=author>Member ${at}</b><dl class=postprofile><dd>Noise: 12</dl>
        ${paragraphs(1, `Post${at}`)}<div class=signature>Noise</div></div>`,
    )}</div>`,
    ['Member 0', 'Post0', 'Post3'],
  ],
  [
    'a list keeps its cards, without its filters',
    `${HEAD}<h1>Planes</h1><div class=filters>${links(5, 'Noise')}</div><div>${cards(12, 'Plane')}</div>`,
    ['Plane number 0', 'Plane number 11'],
  ],
  [
    'a product keeps its price, without its reviews',
    `<meta property=og:type content=product><h1>Plane</h1><p>$40</p><div class=reviews>${paragraphs(9, 'Noise')}</div>`,
    ['# Plane', '$40'],
  ],
]);

describe('nothing is lost of', () => {
  const section = (id: string, inner: string) => `<section id=${id}><h2>${id}</h2>${inner}</section>`;
  const pages = {
    'sections whose ids sound like clutter': `<h1>HTTP</h1>${section('usage', paragraphs(9))}${section('cookies', '<p>Short.')}
      ${section('comments', '<p>Short.')}${section('see-also', links(3, 'Module'))}`,
    'code, tables and notes': `<h1>Guide</h1><div>${paragraphs(9)}</div><div class=share><pre><span class=comment># a</span></pre></div>
      <div class=fragment><div class=line><span class=comments>// b</span></div></div>
      <div><table><tr><th>Key<tr><td class=date><a href=/k>when</a></table></div>
      <div class="admonition seealso">${links(2, 'Module')}</div>`,
    'an API reference': `<h1>List</h1>${times(
      3,
      (at) => `<section id=method.filter${at} class=member><div class=member-signature>filter(test)</div>
        <div class=doc-comment>${paragraphs(1)}</div></section>`,
    )}<div>${paragraphs(9)}</div>`,
    'a section of links after a long synopsis': `<h1>ALTER</h1><div class=synopsis><pre>${SENTENCE}\n${SENTENCE}</pre></div>
      <div class=refsect1><h2>See also</h2><a href=/role>ALTER ROLE</a></div>`,
    'a table of contents': `<h1>Manual</h1><div>${paragraphs(4)}</div><div class=toc>${links(9, 'Chapter')}</div>`,
    'a page of links with a misleading name': `<h1>Index</h1><div class=menu>${links(30, 'Entry')}</div>`,
    'a text in wrappers with misleading names': `<h1>Oak</h1><div class=sidebar-layout><div class=paywall>${paragraphs(6)}</div></div>`,
    'a text that is split over boxes': `<h1>Oak</h1><div class=part>${paragraphs(9)}</div><div class=part>${paragraphs(1)}</div>`,
    'a sentence with named words': `<h1>Oak</h1>${paragraphs(6)}<p>${SENTENCE} Ask <a class=author href=/a>Ann</a> for a <span class=tooltip>kiln</span>.`,
    'a page in a form': `<form><input name=q><h1>Oak</h1>${paragraphs(3)}</form>`,
    'a page that is all named as clutter': '<div class=promo>One</div><div class=modal>Two</div>',
  };
  test.each(Object.entries(pages))('%s', (_name, html) => {
    expect(markdownOf(html)).toBe(markdownOf(html, 'full'));
    expect(markdownOf(HEAD + html)).toBe(markdownOf(html, 'full'));
  });
});

test('a headline and standfirst above the main element come first', () => {
  const html = `${HEAD}<header><h1>Drying oak</h1><p class=dek>Go slowly.</p><p>Log in</p></header><main><p>Stack it.</main>`;
  expect(markdownOf(html)).toBe('# Drying oak\n\nGo slowly.\n\nStack it.');
});

test('a main element that marks only a dialog is passed over', () => {
  expect(markdownOf(`${HEAD}<main>Log in</main><div><h1>Drying oak</h1>${paragraphs(20)}</div>`)).toMatch(
    /^# Drying oak\n\nStory 0/,
  );
});

test('a page with only a menu gives that', () => {
  expect(markdownOf('<nav><a href=/a>Shop</a></nav>')).toBe('[Shop](http://a.test/a)');
});

test('deep and wide pages are read', () => {
  const deep = `${HEAD}<h1>Drying oak</h1>${'<div>'.repeat(1000)}${paragraphs(6)}`;
  expect(markdownOf(deep)).toBe(markdownOf(deep, 'full'));
  const wide = story(`${paragraphs(1000)}${'<div class=ad>x</div><p>Advertisement</p>'.repeat(10_000)}`);
  expect(markdownOf(wide)).toBe(markdownOf(story(paragraphs(1000)), 'full'));
});

test('a page of over 200,000 elements is kept whole', () => {
  const withBreaks = (count) => story('<br>'.repeat(count), '<div class=ad>Buy glue</div>');
  expect(markdownOf(withBreaks(199_000))).not.toContain('Buy glue');
  expect(markdownOf(withBreaks(200_000))).toContain('Buy glue');
});
