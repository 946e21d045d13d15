import { defineConfig } from 'vitest/config';

const SEPARATE = ['tools', 'localstack', 'stack', 'package'];

const STACK = {
  globalSetup: 'test/stack/support/install.ts',
  // Each file starts an emulator of its own, unless one is given.
  fileParallelism: !process.env.AWS_ENDPOINT_URL,
  maxConcurrency: 16,
};

export default defineConfig({
  test: {
    // Many tests wait for a server or a child process, so two cores keep three busy.
    maxWorkers: 3,
    projects: [
      {
        test: {
          name: 'main',
          experimental: { fsModuleCache: true },
          include: ['test/**/*.test.ts'],
          exclude: SEPARATE.map((name) => `test/${name}/**`),
          testTimeout: 120_000,
          hookTimeout: 120_000,
        },
      },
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
