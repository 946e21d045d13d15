// The Lambda function that runs the browser. It knows no config, and its role reaches only its logs and its messages.
import { readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { chromiumRenderer } from '../shared/net/browser/chromium.js';
import { launch, type StartBrowser, startBrowser } from '../shared/net/browser/launch.js';
import type { RenderEvent } from '../shared/net/browser/remote/messages.js';
import { servePages } from '../shared/net/browser/remote/serve-pages.js';
import { ENVIRONMENT } from '../shared/store/backends/aws/layout.js';
import { mailBucket } from '../shared/store/backends/aws/mail-bucket.js';
import { RENDERER_TABS } from '../shared/store/meter/units.js';
import { log, required } from './environment.js';

/**
 * The switches by which `@sparticuz/chromium` does without Linux namespaces and a GPU. Its whole list is not used, since
 * that also turns off web security and site isolation.
 */
const LAMBDA_SWITCHES = ['--no-zygote', '--in-process-gpu', '--disable-webgl'];

/** A crash leaves a core file, which holds page data and could fill the function's disk. */
async function removeCoreFiles(): Promise<void> {
  const names = (await readdir(tmpdir())).filter((name) => name.startsWith('core.chromium'));
  await Promise.all(names.map((name) => rm(join(tmpdir(), name), { force: true })));
}

/** `unpack` unpacks the browser in a folder, and gives its path. It is absent if every source has an endpoint. */
export function rendererHandler(unpack?: (folder: string) => Promise<string>): (event: RenderEvent) => Promise<void> {
  let unpacked: Promise<string> | undefined;
  const start: StartBrowser = async (endpoint) => {
    if (endpoint || !unpack) return startBrowser(endpoint);
    unpacked ??= unpack(fileURLToPath(new URL('bin', import.meta.url)));
    return { browser: await launch(await unpacked, false, LAMBDA_SWITCHES) };
  };
  // The browser is kept from one invocation to the next.
  const renderer = chromiumRenderer({ log, start, tabs: RENDERER_TABS });
  const bucket = mailBucket(required(ENVIRONMENT.rendererBucket));
  return (event) => servePages(renderer, bucket, event).finally(removeCoreFiles);
}
