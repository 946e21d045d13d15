import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { SCHEMAS } from '../../../../shared/engine/worker/events/schemas.js';

// After a change that is meant, `npm run api:update` writes the files again.
test.each(Object.entries(SCHEMAS))('schemas/ has the schema of %s', async (title, schema) => {
  const text = JSON.stringify({ title, ...z.toJSONSchema(schema, { io: 'input', target: 'draft-7' }) }, null, 2);
  await expect(`${text}\n`).toMatchFileSnapshot(`../../../../schemas/${title.toLowerCase().replace(' ', '-')}.json`);
});

test('the events in the manual are valid', () => {
  const blocks = [...readFileSync('docs/events.md', 'utf8').matchAll(/```json\n(.*?)```/gs)];
  const events = blocks.map(([, text]) => JSON.parse(text));
  expect(events).toHaveLength(3);
  for (const event of events) SCHEMAS[event['detail-type'] as 'Run Finished'].strict().parse(event.detail);
});
