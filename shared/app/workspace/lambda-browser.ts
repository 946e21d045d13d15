// The Lambda build of Chromium. It is an optional peer, since it is 75 MB and only `weir deploy` uses it.
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { codeOf } from '../../base/errors.js';
import type { ConfigOutline } from '../../config/config.js';

const PACKAGE = '@sparticuz/chromium';

export const INSTALL_LAMBDA_BROWSER = `\`render\` on AWS needs the Lambda build of Chromium. Before you deploy, run \`npm install ${PACKAGE}@158\`.`;

export function needsLambdaBrowser({ sources }: Pick<ConfigOutline, 'sources'>): boolean {
  return Object.values(sources).some(({ browser }) => browser === 'own');
}

/** The path of the package's entry, from beside the config file or else from beside Weir. */
export function findLambdaBrowser(configFile: string): string | undefined {
  for (const from of [resolve(configFile), import.meta.url]) {
    try {
      return createRequire(from).resolve(PACKAGE);
    } catch (error) {
      if (codeOf(error) !== 'MODULE_NOT_FOUND') throw error;
    }
  }
  return undefined;
}
