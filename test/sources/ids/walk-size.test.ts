import { expect, test } from 'vitest';
import * as z from 'zod';
import { firstBlock } from '../../../shared/sources/ids/plan.js';
import { idsOptions } from '../../../shared/sources/ids/schema.js';
import type { Walk } from '../../../shared/sources/source.js';

const request = { url: 'http://a/items?from={from}&to={to}' };
const options = z.object(idsOptions).parse({ type: 'ids', request, latest: { url: 'http://a/max' }, step: 10 });
const sizeOf = (walk: Partial<Walk>, last: bigint) =>
  firstBlock(options, { number: 1, startedAt: 0, mode: 'full', errorRate: 0, ...walk }, last, 1)[0]?.walkSize;

test("a walk's size counts the request for the latest id, every block and the gaps that are asked for again", () => {
  expect(sizeOf({}, 25_001n)).toBe(1 + 2_501);
  const cursor = { highest: '25', gaps: [{ since: new Date(0).toISOString(), ids: '3,9,11,24' }] };
  expect(sizeOf({ mode: 'incremental', cursor }, 45n)).toBe(1 + 2 + 2);
  expect(sizeOf({ mode: 'incremental', cursor }, 25n)).toBeUndefined();
});
