import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openWeir } from '@weir-data/weir';
import { parse } from 'csv-parse/sync';
import { expect } from 'vitest';
import { collect } from '../../support/stores.js';
import type { StackCase } from '../support/stack-case.js';

export default {
  title: 'the library runs and reads a source, and `export` and `cat --latest` give its live rows',
  async prepare(serve) {
    let items: object[] = [{ id: 1, note: 'old' }, { id: 2 }, { id: 3, note: 'kept' }];
    const origin = await serve((_request, response) => void response.end(JSON.stringify(items)));
    const sources = {
      exported: { type: 'api', request: { url: origin.url }, rate: 'unlimited', deletes: true },
    } as const;
    return {
      sources,
      async check(stack) {
        const [, name, stage] = stack.deployed.stack.split('-');
        const weir = await openWeir({ aws: true, config: { name, aws: { stage }, sources } });
        expect(await weir.run('exported')).toMatchObject({ status: 'complete', inserts: 3 });
        const fromCommit = (await collect(weir.read('exported'))).length + 1;
        items = [
          { id: 1, note: '=new' },
          { id: 3, note: 'kept' },
        ];
        await weir.run('exported');
        const later = (await collect(weir.read('exported', { fromCommit }))).flatMap(({ rows }) => rows);
        expect(later.map(({ _weir }) => `${_weir.op} ${_weir.key}`)).toEqual(['update 1', 'delete 2']);

        expect(await stack.json(['cat', 'exported', '--latest', '--aws'])).toMatchObject([{ id: 3 }, { id: 1 }]);
        const out = join(stack.folder, 'rows.csv');
        expect(await stack.json(['export', 'exported', '--latest', '--out', out, '--aws'])).toMatchObject([
          { rows: 2 },
        ]);
        expect(parse(readFileSync(out), { columns: true })).toMatchObject([{ note: 'kept' }, { note: "'=new" }]);
      },
    };
  },
} satisfies StackCase;
