import { defineConfig } from 'vitest/config';

/** Suites that need more than npm. Each has a folder of its own in test/. */
const SEPARATE = ['tools', 'localstack', 'stack', 'package'];

/** Tests that start many processes or make long runs. They stand beside the other tests of their subject. */
const SLOW = 'test/**/*.slow.test.ts';

const SHARED_PROCESS = {
  isolate: false,
  setupFiles: 'test/support/fresh-start.ts',
  // The default place is in node_modules, where one checkout can clear the cache under another that shares the folder.
  experimental: { fsModuleCache: true, fsModuleCachePath: '.cache/vitest' },
  testTimeout: 120_000,
  hookTimeout: 120_000,
};

const STACK = {
  globalSetup: 'test/stack/support/install.ts',
  // Each file starts an emulator of its own, unless one is given.
  fileParallelism: !process.env.AWS_ENDPOINT_URL,
  // Each case keeps a command and some functions running, and its deadlines must hold on two busy cores.
  maxConcurrency: 4,
};

export default defineConfig({
  test: {
    // Many tests wait for a server or a child process, so two cores keep three busy.
    maxWorkers: 3,
    projects: [
      {
        test: {
          ...SHARED_PROCESS,
          name: 'main',
          include: ['test/**/*.test.ts'],
          exclude: [SLOW, ...SEPARATE.map((name) => `test/${name}/**`)],
        },
      },
      { test: { ...SHARED_PROCESS, name: 'slow', include: [SLOW], testTimeout: 300_000 } },
      ...SEPARATE.map((name) => ({
        test: {
          name,
          include: [`test/${name}/**/*.test.ts`],
          fileParallelism: false,
          testTimeout: 300_000,
          hookTimeout: 600_000,
          ...(name === 'stack' && STACK),
        },
      })),
    ],
  },
});
