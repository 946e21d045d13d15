import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CHECKS } from '../../shared/app/status/report.js';
import { DOUBT_KINDS } from '../../shared/base/doubts/doubt.js';

test('the runbook has an entry for each kind of doubt, and for no other', () => {
  const runbook = readFileSync(new URL('../../docs/runbook.md', import.meta.url), 'utf8');
  const [doubts] = runbook.slice(runbook.indexOf('\n## Doubts\n') + 1).split('\n## ');
  const entries = [...doubts.matchAll(/^### (.+)$/gm)].map(([, kind]) => kind);
  // A kind that is also a check has the check's entry.
  expect(entries.sort()).toEqual(DOUBT_KINDS.filter((kind) => !CHECKS.includes(kind)).sort());
});
