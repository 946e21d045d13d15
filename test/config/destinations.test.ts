import { expect, test } from 'vitest';
import { outlineConfig, resolveConfig } from '../../shared/config/config.js';
import { API, resolve } from '../support/config.js';

const SECRET_URL = 'postgres://loader:a-long-password@db.example/shop';
const config = (d: object, sources: object = { a: API, b: API }) => ({ sources, destinations: { d } });
const postgres = (more = {}) => config({ type: 'postgres', url: '${secret:warehouse}', ...more });

test('an outline has the defaults, and neither needs nor holds the URL', () => {
  expect(outlineConfig(postgres(), { file: 'f' }).destinations).toEqual({
    d: { name: 'd', type: 'postgres', sources: ['a', 'b'], mode: 'latest', flatten: true, schemaChanges: 'evolve' },
  });
});

test("a source's worker reads no destination's secret", async () => {
  const lookup = () => Promise.reject(new Error('denied'));
  expect((await resolveConfig(postgres(), { file: 'f', lookup, only: ['a'] })).destinations).toEqual({});
  await expect(resolveConfig(postgres(), { file: 'f', lookup, only: [], destinations: ['d'] })).rejects.toThrow(
    'denied',
  );
});

test.for([SECRET_URL, '${env:WAREHOUSE}'])('the URL %s is a credential', async (url) => {
  const { destinations, redactor, destinationRedactor } = await resolve(postgres({ url }), {
    '${env:WAREHOUSE}': SECRET_URL,
  });
  expect(destinations.d).toMatchObject({ url: SECRET_URL });
  expect(destinationRedactor.text(`${SECRET_URL} a-long-password`)).not.toMatch(/password|db\.example/);
  // A password such as `postgres` is a word that records have.
  expect(redactor.data('a-long-password')).toBe('a-long-password');
});

test.for([
  [config({ type: 'mysql' }), /destinations\.d\.type: expected .*postgres.*duckdb/],
  [config({ type: 'duckdb', path: ':memory:' }), /d\.path: expected a file's path/],
  [postgres({ url: 'mysql://u:a-long-password@db/' }), /d\.url: expected a URL(?!.*a-long-password)/s],
  [postgres({ sources: ['a', 'c'] }), /d\.sources.*no source of this name/],
  [postgres({ schema: 'Raw data' }), /d\.schema: expected/],
  [postgres({ mod: 'history' }), /did you mean "mode"/],
  [config({ type: 'duckdb', path: 'f' }, { 'my-orders': API, myOrders: API }), /would share the table my_orders/],
] as const)('a mistake is named: %#', ([raw, message]) => {
  expect(() => outlineConfig(raw, { file: 'f' })).toThrow(message);
});
