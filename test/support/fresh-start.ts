// Runs before each test file. Files share a process, so that each package in node_modules loads only once. Every file
// still gets its own copy of this project's modules, and leaves the environment as it found it.
import { afterAll, vi } from 'vitest';

const environment = { ...process.env };

vi.resetModules();

afterAll(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  for (const name of Object.keys(process.env)) if (!(name in environment)) delete process.env[name];
  Object.assign(process.env, environment);
});
