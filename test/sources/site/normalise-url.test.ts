import fc from 'fast-check';
import { expect, test } from 'vitest';
import { normaliser, sentUrl } from '../../../shared/sources/site/normalise-url.js';

const normalise = (text: string) => normaliser(['utm_*', 'jsessionid'])(new URL(text));
const one = (choices: string) => fc.constantFrom(...choices.split(' '));
const RUNS = { seed: 1, numRuns: 500 };

/** Few choices, which differ in ways that a server may tell apart, so that pairs are often near. */
const PARTS = {
  scheme: one('http https'),
  host: one('a.example www.a.example xn--bcher-kva.example'),
  port: fc.constantFrom(undefined, 8080),
  path: fc.array(fc.constantFrom('a', 'A', '%61', 'a%2Fa', 'a;v=1', '%C3%A9', '%c3%a9', ''), {
    minLength: 1,
    maxLength: 3,
  }),
  query: fc.array(one('a a= a=1 a=1%26b b A=1 a=%31 a=+ a=%20 xutm_a=1'), { maxLength: 3 }),
};
const resource = fc.record(PARTS);
type Resource = typeof resource extends fc.Arbitrary<infer Value> ? Value : never;

const plain = ({ scheme, host, port, path, query }: Resource) =>
  `${scheme}://${host}${port ? `:${port}` : ''}/${path.join('/')}${query.length > 0 ? `?${query.toSorted().join('&')}` : ''}`;

function spellingOf({ scheme, host, port, path, query }: Resource): fc.Arbitrary<string> {
  const perhaps = (...choices: string[]) => fc.constantFrom('', ...choices);
  const padded = (extra: string[]) => [...query, ...extra];
  const pairs = fc
    .subarray(['', 'utm_source=x', 'UTM_A', 'utm%5Fb=1'])
    .chain((extra) => fc.shuffledSubarray(padded(extra), { minLength: padded(extra).length }));
  const segments = path.flatMap((segment) => [
    perhaps('/.', '/x/..', '/x/%2E%2e'),
    fc.constantFrom('/', '\\'),
    fc.constantFrom(segment, segment.replace('%C3%A9', 'é')),
    perhaps(';jsessionid=1A'),
  ]);
  return fc
    .tuple(
      fc.constantFrom(`${scheme}://`, ` ${scheme.toUpperCase()}://`),
      perhaps('me:pw@'),
      fc.constantFrom(host, host.toUpperCase(), host.replace('xn--bcher-kva', 'bücher')),
      port ? fc.constant(`:${port}`) : perhaps(':', scheme === 'http' ? ':80' : ':443'),
      ...segments,
      pairs.map((all) => (all.length > 0 ? `?${all.join('&')}` : '')),
      perhaps('#', '#a?b=1@c'),
    )
    .map((parts) => parts.join(''));
}

test('every spelling of a URL gives its one plain form, and so does the URL that is sent for it', () => {
  const spelt = resource.chain((parts) => fc.tuple(fc.constant(plain(parts)), spellingOf(parts)));
  const property = fc.property(spelt, ([expected, text]) => {
    expect([normalise(text), normalise(sentUrl(new URL(text)))]).toEqual([expected, expected]);
  });
  fc.assert(property, RUNS);
});

test('URLs that differ in any one part never meet', () => {
  const property = fc.property(resource, resource, one(Object.keys(PARTS).join(' ')), (first, other, part) => {
    const second = { ...first, [part]: other[part as keyof Resource] };
    expect(normalise(plain(first)) === normalise(plain(second))).toBe(plain(first) === plain(second));
  });
  fc.assert(property, RUNS);
});

test('a normal URL stays as it is, whatever it came from', () => {
  const scraps = fc.constantFrom(..."/ / . .. %2e ; ;jsessionid=1 ? & = # % a é \\ utm_a ' @ //".split(' '), ' ', '\t');
  const property = fc.property(fc.array(scraps, { maxLength: 8 }), (parts) => {
    const once = normalise(`http://a.example/${parts.join('')}`);
    expect(normalise(once)).toBe(once);
  });
  fc.assert(property, { ...RUNS, numRuns: 1000, examples: [[['a', '/', '..', ';jsessionid=1', '/', 'a']]] });
});
