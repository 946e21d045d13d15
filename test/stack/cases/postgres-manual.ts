import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { HTML, reply, routes } from '../../support/origin.js';
import type { StackCase } from '../support/stack-case.js';

const MANUAL = process.env.POSTGRES_MANUAL ?? '/usr/share/doc/postgresql-doc-15/html';

const fingerprints = (rows: { _weir: { key: string; hash: string } }[]) =>
  rows.map(({ _weir }) => `${_weir.key} ${_weir.hash}`).sort();

export default {
  title: "PostgreSQL's manual gives one row a page, the same embedded and deployed, and none on a second run",
  missing: existsSync(MANUAL)
    ? undefined
    : "install Debian's postgresql-doc-15, or set POSTGRES_MANUAL to its html folder",
  async prepare(serve) {
    const names = readdirSync(MANUAL).filter((name) => name.endsWith('.html'));
    // With no validators, so that it is the fingerprints that keep the second run silent.
    const origin = await serve(
      routes(Object.fromEntries(names.map((name) => [`/${name}`, reply(readFileSync(join(MANUAL, name)), HTML)]))),
    );
    return {
      sources: {
        manual: {
          type: 'site',
          start: [`${origin.url}/index.html`],
          rate: 'unlimited',
          extract: [{ fields: { title: 'title', headings: { css: 'h1, h2, h3', many: true }, text: 'body' } }],
        },
      },
      async check(stack) {
        const urls = names.map((name) => `${origin.url}/${name}`).sort();
        const runTwice = async (...where: string[]) => {
          for (const rows of [urls.length, 0]) {
            const [summary] = await stack.json(['run', 'manual', ...where]);
            expect(summary).toMatchObject({ status: 'complete', rows, failures: 0 });
            const seconds = (Date.parse(summary.end) - Date.parse(summary.start)) / 1000;
            console.log(`weir run manual ${where}: ${summary.requests} requests, ${rows} rows, ${seconds} s`);
          }
        };
        await Promise.all([runTwice(), runTwice('--aws')]);
        const deployed = await stack.rows('manual');
        expect(deployed.map((row) => row._weir.key).sort()).toEqual(urls);
        expect(fingerprints(deployed)).toEqual(fingerprints(await stack.json(['cat', 'manual'])));
      },
    };
  },
} satisfies StackCase;
