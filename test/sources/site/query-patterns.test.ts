import { expect, test } from 'vitest';
import { pathGlobFault, pathMatcher } from '../../../shared/sources/site/globs.js';

test.for<[string, string[], string[]]>([
  ['/search?*', ['/search?q=a', '/search?next=/a/b', '/searches'], ['/search', '/search/a?q=a']],
  ['/shop/?*', ['/shop/a', '/shop/a?page=2', '/shop/?page=2'], ['/shop/', '/shop?page=2']],
  ['/shop/?*=*', ['/shop/?page=2'], ['/shop/', '/shop/a', '/shop/a?page=2']],
  ['/search?q=*', ['/search?q=a&page=2'], ['/search?page=2']],
  ['*?sort=*', ['/a/b?sort=up', '/?sort=up', '/a/?sort=up'], ['/a?resort=1']],
  ['/docs/**?print', ['/docs/a?print', '/docs/a/b?print'], ['/docs/a', '/docs/a?page']],
  ['/w.php?title=A/B', ['/w.php?title=A/B'], ['/w.php?title=A', '/w.php']],
  ['*add-to-cart=*', ['/p/1?x=1&add-to-cart=1'], ['/p/1']],
  ['/v?/docs', ['/v1/docs', '/v2/docs?a=1'], ['/v10/docs']],
])('%s is obeyed', ([pattern, fitting, others]) => {
  expect(pathGlobFault(pattern)).toBeUndefined();
  expect([...fitting, ...others].filter(pathMatcher([pattern]))).toEqual(fitting);
});
