import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';

test("defineConfig's published types take good configs and refuse bad ones", () => {
  const options = [
    '--ignoreConfig',
    '--noEmit',
    '--strict',
    '--skipLibCheck',
    '--module',
    'nodenext',
    '--types',
    'node',
  ];
  const files = [
    'test/config/typed-config.ts',
    'examples/shop/weir.config.ts',
    'examples/github-graphql/weir.config.ts',
  ];
  const { status, stdout } = spawnSync(process.execPath, ['node_modules/typescript/bin/tsc', ...options, ...files], {
    encoding: 'utf8',
  });
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});
