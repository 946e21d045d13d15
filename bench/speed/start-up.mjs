import { join } from 'node:path';
import { bundleFunctions } from '../../dist/infra/bundle/functions.js';
import { shopSource } from './crawls.mjs';
import { measure, median, scratch, WEIR } from './measure.mjs';
import { printHeading, printRatio, printResult } from './report.mjs';

const ROUNDS = 15;

export async function startUp() {
  printHeading(`Start-up, the median of ${ROUNDS}`, '');
  const folder = scratch();
  const raw = { name: 'bench', sources: { shop: shopSource('http://127.0.0.1') } };
  const { fetcher } = await bundleFunctions({ file: join(folder, 'weir.config.json'), raw }, folder);
  const commands = {
    'node -e 0': ['-e', '0'],
    'weir --help': [WEIR, '--help'],
    "the fetcher's import": [join(fetcher, 'index.mjs')],
  };
  // In turns, so that a busy moment slows all three alike.
  const results = Object.keys(commands).map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [i, args] of Object.values(commands).entries())
      results[i].push(await measure(folder, [process.execPath, ...args]));
  }
  const [node, help, bundle] = results.map(median);
  for (const [i, name] of Object.keys(commands).entries()) printResult(name, 0, [node, help, bundle][i]);
  printRatio('weir --help, times node -e 0', help.seconds / node.seconds);
  printRatio("the fetcher's import, times node -e 0", bundle.seconds / node.seconds);
}
