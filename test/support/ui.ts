import { expect } from 'vitest';
import type { Project } from './project.js';
import { SOON } from './titled-site.js';

/** Makes the page's calls, with the token from the address that `weir ui` printed. */
export function uiCaller(url: URL) {
  const headers = { authorization: `Bearer ${new URLSearchParams(url.hash.slice(1)).get('token')}` };
  return async (name: string, input: object = {}) => {
    const response = await fetch(new URL(`/api/${name}`, url), {
      method: 'POST',
      headers,
      body: JSON.stringify(input),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${response.status} ${JSON.parse(text).error}`);
    return JSON.parse(text);
  };
}

/** Starts `weir ui` on a free port. */
export async function startUi(project: Project, ...flags: string[]) {
  const running = project.start('ui', '--port', '0', '--json', ...flags);
  await expect.poll(() => running.output.stdout, SOON).toContain('\n');
  const url = new URL(JSON.parse(running.output.stdout).url);
  return { ...running, url, call: uiCaller(url) };
}
