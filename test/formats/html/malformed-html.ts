// Pages that are sound but for a few faults, since pure noise would all go to the full parser.
import fc from 'fast-check';

const words = (text: string) => text.split(' ');
const one = (choices: string[]) => fc.constantFrom(...choices);
const joined = (part: fc.Arbitrary<string>, maxLength: number) =>
  fc.array(part, { maxLength }).map((parts) => parts.join(''));
const inOrder = (...parts: fc.Arbitrary<string>[]) => fc.tuple(...parts).map((texts) => texts.join(''));
const mostly = (usual: fc.Arbitrary<string>, odd: fc.Arbitrary<string>, weight = 8) =>
  fc.oneof({ arbitrary: usual, weight }, { arbitrary: odd, weight: 1 });

const CONTAINERS = words(
  'div div p p span span a b i em font li ul ol dl dd dt h1 h2 pre listing button form object address main dialog ' +
    'search x-y DIV Span label ruby option optgroup template template',
);
const RAW = words('script style title textarea noscript iframe noembed noframes');
const VOID = words('br hr img input meta link base wbr param keygen');
const TABLE = words('table tbody thead tr td th caption colgroup col');
const RARE = words('html head body select svg math template frameset nobr image xmp plaintext rt rb marquee desc g');
const ANY = [...CONTAINERS, ...RAW, ...VOID, ...TABLE, ...TABLE, ...RARE];

const text = joined(
  one([
    ...words('x 12 é № 😀 &amp; &amp &notit; &#10; &#x41 &#0; &#128; &NewLine; &nbsp; &am p; & > ]]> -- " \' ='),
    ...[' ', ' ', '\n', '\n', '\r\n', '\r', '\t', '\f', '< ', '<3'],
  ]),
  3,
);
const attributes = joined(
  one([
    ...[' class="a b"', ' class=a', " CLASS='b'", ' id=x', ' href="/p?a=1&copy=2&amp;b#f"', ' href=/q/', ' hidden'],
    ...[' rel=nofollow', ' title="a>b"', ' a = "1"b=2', ' =x', ' a=', ' "', ' a==b', '/', ' / c', ' __proto__=1', '\n'],
    ...[' viewbox="0 1"', ' xlink:href=u', ' color=red', ' type=hidden', ' 2=a 1=b', ' É="&lt\r\n"', ' <b'],
  ]),
  2,
);
const start = (name: fc.Arbitrary<string>) => fc.tuple(name, attributes).map(([tag, rest]) => `<${tag}${rest}>`);
const end = (name: string) => mostly(fc.constant(`</${name}>`), one(['', '', `</${name.toUpperCase()} a=">">`]), 4);
const element = (names: string[], content: fc.Arbitrary<string>) =>
  fc.oneof(...names.map((name) => inOrder(start(fc.constant(name)), content, end(name))));

const oddity = one([
  ...words('<!--c--> <!----> <!--> <!---> <!--a--!> <!--a--b---> <!--<!--a--> <!--!> <!-- --> <?x?> <!x> <!> </> </3>'),
  ...words('<![CDATA[a>b]]> <!doctype> <script> </script < </ <a \0 &#32; </body> </html> </p> </br> </form>'),
]);
const stray = fc.oneof(
  start(one(ANY)),
  one(ANY).map((name) => `</${name}>`),
  oddity,
);
const space = one(['', '', ' ', '\n', '<!--c-->']);
const between = mostly(space, fc.oneof(stray, text), 20);
const raw = element(RAW, joined(fc.oneof(text, oddity, one(['<a href=n>', '<!--<script>', '</titlex>'])), 3));
const icon = joined(
  mostly(fc.oneof(one(['<path d="m"/>', '<g a=b/></g>']), element(words('clippath title a style'), text)), stray),
  3,
);
const options = joined(mostly(fc.oneof(element(['option'], text), one(['<optgroup>', '</optgroup>'])), stray), 4);

function content(depth: number): fc.Arbitrary<string> {
  if (depth === 0) return text;
  const inner = content(depth - 1);
  const cells = joined(inOrder(between, element(['td', 'th'], inner)), 2);
  const rows = joined(inOrder(between, mostly(element(['tr'], cells), cells)), 2);
  const parts = fc.oneof(
    rows,
    element(['tbody', 'thead'], rows),
    element(['caption'], inner),
    element(['template'], inner),
    one(['<col>', '<colgroup> <col>', '<script></script>']),
  );
  return joined(
    fc.oneof(
      { arbitrary: element(CONTAINERS, inner), weight: 14 },
      { arbitrary: text, weight: 5 },
      { arbitrary: stray, weight: 3 },
      { arbitrary: start(one(VOID)), weight: 2 },
      { arbitrary: element(['table'], joined(parts, 3)), weight: 2 },
      { arbitrary: raw, weight: 1 },
      { arbitrary: element(['svg'], icon), weight: 1 },
      { arbitrary: element(['select'], options), weight: 1 },
    ),
    3,
  );
}

const perhaps = (part: fc.Arbitrary<string>) => inOrder(mostly(part, fc.constant(''), 2), between);
const doctype = one([
  '<!DOCTYPE html>',
  '<?xml version="1.0"?>\n<!doctype html PUBLIC "-//W3C//DTD XHTML 1.0 Transitional//EN" "x">',
  '<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.01 Transitional//EN">',
]);
const metadata = joined(
  mostly(start(one(['meta', 'link', 'base'])), fc.oneof(raw, element(['template'], content(1))), 3),
  2,
);

export const malformedPage = inOrder(
  perhaps(doctype),
  perhaps(start(one(['html']))),
  perhaps(start(one(['head']))),
  metadata,
  perhaps(one(['</head>'])),
  mostly(fc.constant(''), metadata),
  perhaps(start(one(['body']))),
  content(3),
  content(2),
  perhaps(one(['</body>'])),
  perhaps(one(['</html>'])),
);

/** Tags in no order at all, but few of them. */
export const tagSoup = joined(mostly(stray, text, 3), 10);

const FAMILIES = [
  'a b b i nobr p div span li',
  'table tr td tbody caption colgroup form input select option object',
  'svg math mi title foreignObject g a font',
  'html head body template pre br button',
].map((names) => words(names).flatMap((name) => [`<${name}>`, `<${name} id=${name}>`, `</${name}>`]));

/** Many tags of a few names, so that they meet each other out of turn. */
export const misnesting = fc
  .subarray(FAMILIES, { minLength: 1, maxLength: 2 })
  .chain((families) => fc.array(one([...families.flat(), 'x', 'x', ' ']), { maxLength: 30, size: 'max' }))
  .map((tags) => tags.join(''));
