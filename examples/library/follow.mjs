// Runs a source, then prints the rows that this program has not seen yet.
// In a folder that has a weir.config.*: node follow.mjs <source>
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { openWeir, stringifyJson } from '@weir-data/weir';

const source = process.argv[2];
const bookmark = `${source}.commit`;

const weir = await openWeir();
const { status, reasons } = await weir.run(source);
if (status !== 'complete') console.error(`The run is ${status}: ${reasons.join(' ')}`);

const fromCommit = existsSync(bookmark) ? Number(readFileSync(bookmark, 'utf8')) + 1 : 1;
for await (const { commit, rows } of weir.read(source, { fromCommit })) {
  for (const row of rows) console.log(stringifyJson(row));
  writeFileSync(bookmark, String(commit));
}
