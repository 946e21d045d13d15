import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { routes } from '../../support/origin.js';
import { readCalls } from '../support/policy-check.js';
import type { StackCase } from '../support/stack-case.js';

export default {
  title: '`weir deploy --diff` shows resources, permissions and secrets that would change, and only reads',
  async prepare(serve) {
    const { url } = await serve(routes({ '/': '<title>compared</title>' }));
    return {
      sources: { compared: { type: 'site', start: [url], headers: { cookie: '${env:COMPARED}' } } },
      env: { COMPARED: 'id=deployed-value' },
      async check(stack) {
        const same = await stack.json(['deploy', '--diff'], { env: stack.secrets });
        expect(same).toMatchObject([{ resources: [], changesIam: false, env: [] }]);

        const diffWith = async (from: RegExp, to: string, ...flags: string[]) => {
          const config = join(stack.folder, 'changed.config.ts');
          writeFileSync(config, readFileSync(join(stack.folder, 'weir.config.ts'), 'utf8').replace(from, to));
          const env = { ...stack.secrets, COMPARED: 'id=newer-value' };
          const { code, stdout, stderr } = await stack.weir(['deploy', '--diff', '--config', config, ...flags], env);
          expect(code, stderr).toBe(0);
          expect(stdout + stderr).not.toMatch(/deployed-value|newer-value/);
          return stdout;
        };
        const text = await diffWith(/"prefix":/, '"events": false, "memory": 1024, $&');
        expect(text).toMatch(/IAM Statement Changes[\s\S]*│ - │.*events:PutEvents/);
        expect(text).toMatch(/MemorySize\n.*512\n.*1024/);
        expect(text).toContain('[~] ${env:COMPARED}');

        const undeployed = JSON.parse(await diffWith(/"stage": "/, '$&new', '--json'));
        expect(undeployed).toMatchObject({ changesIam: true });
        expect(undeployed.env).toContainEqual({ name: 'COMPARED', change: 'add' });
        expect(new Set(undeployed.resources.map(({ change }) => change))).toEqual(new Set(['add']));

        const calls = (await readCalls(stack.emulator.callsFolder)).filter(({ command }) =>
          command?.includes('--diff'),
        );
        const operations = calls.map(({ operation, method }) => operation ?? method);
        expect(operations).toContain('GetTemplate');
        expect(operations.filter((name) => !/^(Get|Describe|List|AssumeRole$)/.test(name))).toEqual([]);
      },
    };
  },
} satisfies StackCase;
