// `weir` on npm is someone else's, and our own name is not there at all: asking for either would run a stranger's code.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';

const FETCHER = String.raw`(?:npx|pnpx|bunx|(?:npm|pnpm|yarn|bun)(?:\s+(?:global|-\S+))*\s+(?:install|i|add|exec|x|dlx|create|init))`;
const FROM_THE_REGISTRY = new RegExp(
  String.raw`\b${FETCHER}(?: +[^\s\`&|;#]+)*? +(?:--package=)?(?:@weir-data/)?weir(?![\w/:-]|\.\w)` +
    String.raw`|(?:from|import|require\(|import\()\s*['"]weir['"/]|npmjs\.com/package/weir\b`,
);

const FOLDERS = ['.ci', '.github', 'cli', 'docs', 'examples', 'functions', 'infra', 'library', 'schemas', 'shared'];

test.for([
  'npx weir init',
  'run `npx -y weir@latest`',
  'npx --package=weir sh',
  'npm i -g weir',
  'npm -g install weir',
  'Then npm install aws-cdk-lib weir.',
  'npm exec -- weir run',
  'yarn global add weir',
  'pnpm dlx weir',
  'npm install @weir-data/weir',
  "import { Weir } from 'weir/cdk'",
])('the search finds %j', (text) => expect(text).toMatch(FROM_THE_REGISTRY));

test('no page, message or starter sends a reader to the registry for Weir', () => {
  const files = FOLDERS.flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile() && !/node_modules|cdk\.out/.test(entry.parentPath))
    .map((entry) => join(entry.parentPath, entry.name));
  expect(files).toContain(join('shared', 'app', 'workspace', 'starters.ts'));
  const pages = readdirSync('.').filter((name) => name.endsWith('.md'));
  const found = [...pages, 'package.json', ...files].flatMap((file) => {
    const match = FROM_THE_REGISTRY.exec(readFileSync(file, 'utf8'));
    return match ? [`${file}: ${match[0]}`] : [];
  });
  expect(found).toEqual([]);
});
