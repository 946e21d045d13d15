import { findBrowser } from '../../net/browser/find-browser.js';
import { startBrowser } from '../../net/browser/launch.js';
import type { Project } from '../workspace/project.js';
import type { Probe, Verdict } from './probe.js';

async function tryBrowser(endpoint: string | undefined): Promise<Verdict | string> {
  const { browser, unsandboxed } = await startBrowser(endpoint);
  const name = `Chromium ${browser.version()}`;
  await browser.newPage().finally(() => browser.close());
  if (endpoint) return `${name} answers.`;
  if (!unsandboxed) return `${name} starts from ${findBrowser()}, with its sandbox on.`;
  return {
    status: 'warning',
    message: `${name} starts from ${findBrowser()}, but without a sandbox, since ${unsandboxed}.`,
    remedy: 'Run Weir as an ordinary user, on a system that allows user namespaces.',
  };
}

/** Starts each browser that the config's sources render with. */
export async function browserProbes(project: Project | undefined): Promise<Probe[]> {
  // The `config` check reports a config that does not resolve.
  const config = await project?.resolve().catch(() => undefined);
  const endpoints = Object.values(config?.sources ?? {}).flatMap((source) =>
    'render' in source && source.render ? [source.render.endpoint] : [],
  );
  // An endpoint's path and query may hold a token.
  return [...new Set(endpoints)].map((endpoint) => ({
    subject: endpoint ? new URL(endpoint).origin : '',
    run: () => tryBrowser(endpoint),
  }));
}
