import { defineConfig } from 'vitest/config';

const SEPARATE = ['tools', 'localstack', 'stack'];

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      {
        test: {
          name: 'main',
          include: ['test/**/*.test.ts'],
          exclude: SEPARATE.map((name) => `test/${name}/**`),
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
      ...SEPARATE.map((name) => ({
        test: {
          name,
          include: [`test/${name}/**/*.test.ts`],
          fileParallelism: false,
          testTimeout: 300_000,
          hookTimeout: 600_000,
        },
      })),
    ],
  },
});
