import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { Failure } from '../../base/failures.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome', 'microsoft-edge'];

/** On macOS and Windows, a browser is installed outside the path. */
const INSTALLED: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ['Chromium', 'Google Chrome', 'Microsoft Edge'].map(
    (app) => `/Applications/${app}.app/Contents/MacOS/${app}`,
  ),
  win32: [
    'C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe',
    'C:\\Program Files (x86)\\Microsoft\\Edge\\Application\\msedge.exe',
  ],
};

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    // `accessSync` throws for a file that is missing or may not be run.
    return false;
  }
}

/** The path of the user's own Chromium: `WEIR_BROWSER`, or one on the path. */
export function findBrowser(env: NodeJS.ProcessEnv = process.env): string {
  const folders = (env.PATH ?? '').split(delimiter).filter(Boolean);
  const onPath = (name: string): string[] => folders.map((folder) => join(folder, name));
  const named = env.WEIR_BROWSER;
  const candidates = named
    ? [named, ...onPath(named)]
    : [...NAMES.flatMap(onPath), ...(INSTALLED[process.platform] ?? [])];
  const found = candidates.find(isProgram);
  if (found) return found;
  throw new Failure(
    'fatal',
    named
      ? `WEIR_BROWSER is ${named}, which is not a program. Set it to the path of Chromium or Chrome.`
      : '`render` needs a browser, and none is on the path. Install Chromium or Chrome, or set WEIR_BROWSER or `render.endpoint`.',
  );
}
