// Rows missed, rows repeated and requests, for a plain offset walk and for Weir's, over a list that moves.
// Weir's walk is the built `api` source, driven in this process. As in the sealer, a record whose key already has
// that fingerprint gives no row. `--cli` runs the whole command over HTTP instead, and counts
// the rows that it printed. The exit code is 1 if Weir misses or repeats a row, or ends in doubt.
import { parseArgs } from 'node:util';
import { movingList } from './moving-list.mjs';
import { commandWalk, PAGE, plainWalk, sourceWalk } from './walks.mjs';

const { values } = parseArgs({ options: { seeds: { type: 'string', default: '200' }, cli: { type: 'boolean' } } });
const seeds = Array.from({ length: Number(values.seeds) }, (_, index) => index + 1);
const CHANGES = { none: [], inserts: ['insert'], deletes: ['delete'], both: ['insert', 'delete'] };

async function measure(walk, options) {
  const sum = { missed: 0, repeated: 0, requests: 0, doubts: 0 };
  for (const seed of seeds) {
    const list = movingList({ seed, ...options });
    const { ids, doubt } = await walk(list);
    const distinct = new Set(ids);
    sum.missed += list.owed().filter((id) => !distinct.has(id)).length;
    sum.repeated += ids.length - distinct.size;
    sum.requests += list.requests();
    if (doubt) sum.doubts++;
  }
  return sum;
}

const mean = (total) => (total === 0 ? '0' : (total / seeds.length).toFixed(total < seeds.length ? 3 : 1));
const cells = ({ missed, repeated, requests }) => [missed, repeated, requests].map(mean);
const print = (row) => console.log(`| ${row.join(' | ')} |`);

console.log(
  `1,000 rows, ${PAGE} a page, 2.5 changes of each kind after every request; means of ${seeds.length} seeds\n`,
);
const heads = ['Plain', 'Weir'].flatMap((walk) => [`${walk}: missed`, 'repeated', 'requests']);
print(['First', 'Changes', ...heads, 'Ratio']);
print(['---', '---', ...heads.map(() => '--:'), '--:']);
for (const newestFirst of [true, false]) {
  for (const [name, changes] of Object.entries(CHANGES)) {
    const plain = await measure(plainWalk, { newestFirst, changes });
    const weir = await measure(values.cli ? commandWalk : sourceWalk, { newestFirst, changes });
    const ratio = weir.requests / plain.requests;
    print([newestFirst ? 'newest' : 'oldest', name, ...cells(plain), ...cells(weir), ratio.toFixed(2)]);
    if (weir.missed + weir.repeated + weir.doubts > 0) {
      console.error(`Weir did not read that list exactly once: ${JSON.stringify(weir)}`);
      process.exitCode = 1;
    }
  }
}
