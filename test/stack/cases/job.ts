import { expect } from 'vitest';
import { rowsOf } from '../../support/walk.js';
import type { StackCase } from '../support/stack-case.js';

export default {
  title: 'a job is made once, polled across invocations, and downloaded by its signed link',
  async prepare(serve) {
    const files = await serve((_request, response) => response.end(JSON.stringify(rowsOf(1, 30))));
    const api = await serve((_request, response) => {
      const isReady = api.hitsOf('/jobs/7').length >= 2;
      response.end(JSON.stringify({ id: 7, url: isReady ? `${files.url}/rows?signature=s1gned` : null }));
    });
    const job = { poll: `${api.url}/jobs/{job.id}`, every: '2s', done: { path: 'url' }, download: '{+job.url}' };
    const request = { url: `${api.url}/jobs`, method: 'POST', headers: { 'x-tenant': 'acme' } };
    return {
      sources: { job: { type: 'api', request, job } },
      async check(stack) {
        const summary = { status: 'complete', inserts: 30, errors: 0, counts: { jobs: 1, polls: 2 } };
        expect(await stack.json(['run', 'job', '--aws'])).toMatchObject([summary]);
        expect(api.hitsOf('/jobs')).toHaveLength(1);
        expect(files.hits.map(({ headers }) => headers['x-tenant'])).toEqual([undefined]);
        expect(JSON.stringify(await stack.rows('job'))).not.toContain('s1gned');
      },
    };
  },
} satisfies StackCase;
