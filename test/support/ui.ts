import { expect } from 'vitest';
import type { Project } from './project.js';
import { SOON } from './titled-site.js';

/** Starts `weir ui` on a free port. */
export async function startUi(project: Project, ...flags: string[]) {
  const running = project.start('ui', '--port', '0', '--json', ...flags);
  await expect.poll(() => running.output.stdout, SOON).toContain('\n');
  return { ...running, url: new URL(JSON.parse(running.output.stdout).url) };
}
