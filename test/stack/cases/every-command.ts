import { expect } from 'vitest';
import { createProgram } from '../../../cli/program.js';
import { links, routes } from '../../support/origin.js';
import type { StackCase } from '../support/stack-case.js';

/** `ui` and `load` have cases of their own, and the last two have tests of their own. */
const NOT_RUN = ['init', 'check', 'crawl', 'serve', 'ui', 'load', 'deploy', 'destroy'];

export default {
  title: 'every command works with --aws, so that its calls are checked against the policies in the manual',
  // The doctor sends a request to the origin of every case, and `reset` hides their dead letters for a while.
  alone: true,
  async prepare(serve) {
    const pages = { '/': `<title>Home</title>${links(['/a'])}`, '/a': '<title>A</title>', '/b': '<title>B</title>' };
    const { url } = await serve(routes(pages));
    return {
      sources: { handled: { type: 'site', start: [url], rate: 'unlimited', archive: true, shards: { rows: 1 } } },
      async check(stack) {
        const lines = [
          'run handled --id first --detach',
          'wait first handled',
          'status handled',
          'runs handled',
          'failed handled',
          'fields handled',
          'shards handled',
          'cat handled',
          'export handled --out handled.csv',
          'cost handled',
          'cursor show handled',
          'verify handled',
          'preview handled',
          'recover handled',
          'replay handled',
          'compact handled',
          `erase handled ${url}/a`,
          'retry handled',
          'dismiss handled',
          'pause handled',
          `add handled ${url}/b`,
          'cancel handled',
          'resume handled',
          'reset handled --yes',
        ];
        for (const line of lines) await stack.json([...line.split(' '), '--aws']);
        expect(await stack.rows('handled')).toEqual([]);

        // The origins of other cases may be failing by design.
        const { stdout } = await stack.weir(['doctor', '--aws']);
        expect(stdout).toContain(`ok      origin handled ${url}: Its first request got HTTP 200.`);
        expect(stdout).not.toMatch(/^(FAILED|warning) +(?!origin| )/m);

        const run = [...lines.map((line) => line.split(' ')[0]), 'doctor', ...NOT_RUN];
        expect(
          createProgram()
            .commands.map((command) => command.name())
            .sort(),
        ).toEqual(run.sort());
      },
    };
  },
} satisfies StackCase;
