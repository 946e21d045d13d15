import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect } from 'vitest';
import { type Handler, html, links, routes } from '../../support/origin.js';
import { CLI } from '../../support/project.js';
import { NO_RETRIES } from '../../support/titled-site.js';
import { uiCaller } from '../../support/ui.js';
import type { StackCase } from '../support/stack-case.js';

export default {
  title: '`weir ui --aws` starts, retries, dismisses, pauses and cancels, and reads runs, tasks and rows',
  // A retry and a dismissal hide the dead letters of other cases for a while.
  alone: true,
  async prepare(serve) {
    const pages: Record<string, Handler | string> = {
      '/': links(['/p/a', '/p/b', '/p/c']),
      '/p/a': '<h1>a</h1>',
      '/p/b': html('', 403),
      '/p/c': html('', 400),
    };
    const origin = await serve(routes(pages));
    const extract = [{ match: '/p/*', fields: { title: 'h1' } }];
    return {
      sources: { steered: { type: 'site', start: [origin.url], rate: 'unlimited', retry: NO_RETRIES, extract } },
      async check(stack, poll) {
        const ui = spawn(process.execPath, [CLI, 'ui', 'steered', '--aws', '--port', '0', '--json'], {
          cwd: stack.folder,
          env: stack.commandEnvironment,
          stdio: ['ignore', 'pipe', 'inherit'],
        });
        const closed = once(ui, 'close');
        try {
          const [printed] = await Promise.race([once(createInterface(ui.stdout), 'line'), closed]);
          const url = new URL(JSON.parse(printed).url);
          const call = (name: string, input = {}) => uiCaller(url)(name, { source: 'steered', ...input });
          const view = async () => (await uiCaller(url)('overview')).sources[0];
          const becomes = (wanted: object) => poll(view, { timeout: 180_000, interval: 500 }).toMatchObject(wanted);

          await call('start');
          await becomes({ activity: 'idle', healthy: false, rows: 1, failedTasks: 2 });
          pages['/p/b'] = '<h1>b</h1>';
          await call('retry', { cause: 'HTTP 403' });
          await becomes({ activity: 'idle', rows: 2, failedTasks: 1, waitingTasks: 0 });
          expect(origin.hitsOf('/p/c')).toHaveLength(1);

          const [retry] = (await call('detail', { runs: 5 })).runs;
          expect(await call('run', { id: retry.id })).toMatchObject({ kind: 'retry', cost: { metered: true } });
          const { lines } = await call('rows', { run: retry.id, limit: 5 });
          expect(lines).toEqual([expect.stringContaining('"title":"b"')]);
          expect(await call('key', { key: `${origin.url}/p/b` })).toMatchObject({ state: 'live', lines });
          const file = await fetch(new URL(await call('download', { format: 'csv', latest: true }), url));
          expect((await file.text()).trimEnd().split('\n')).toHaveLength(3);

          const { tasks } = await call('tasks', { skip: 0, limit: 5 });
          await call('dismiss', { ids: [tasks[0].id] });
          await becomes({ failedTasks: 0 });

          await call('pause');
          await call('start', { full: true });
          await call('cancel', { id: (await view()).run.id });
          await call('resume');
          await poll(async () => (await view()).recentRuns[0].status, { timeout: 180_000, interval: 500 }).toBe(
            'cancelled',
          );
        } finally {
          ui.kill();
          await closed;
        }
      },
    };
  },
} satisfies StackCase;
