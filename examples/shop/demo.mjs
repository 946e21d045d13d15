// Crawls the shop twice with the built CLI, changing it in between. Arguments, such as --dir, go to each command.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { products, serveShop } from './site.mjs';

const here = fileURLToPath(new URL('.', import.meta.url));
const cli = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const shop = await serveShop();

async function weir(...words) {
  const child = spawn(process.execPath, [cli, ...words, ...process.argv.slice(2)], {
    cwd: here,
    env: { ...process.env, SHOP_URL: shop.url },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  if (code !== 0) throw new Error(`weir ${words.join(' ')} exited ${code}`);
  return output.trimEnd();
}

async function runAndShow(afterSeq) {
  console.log('\n$ weir run');
  console.log(await weir('run'));
  const lines = (await weir('cat', 'products')).split('\n');
  const rows = lines.map((line) => JSON.parse(line)).filter((row) => row._weir.seq > afterSeq);
  console.table(
    Object.fromEntries(rows.map(({ _weir: { seq, op, key }, sku, ...fields }) => [seq, { op, key, ...fields }])),
  );
  return { firstLine: lines[0], lastSeq: rows.at(-1)._weir.seq };
}

try {
  await weir('reset', 'products', '--yes');
  console.log(
    `A shop of ${products.length} teas is open at ${shop.url}; examples/shop/weir.config.ts says how to read it.`,
  );
  const { firstLine, lastSeq } = await runAndShow(0);

  console.log('\nNow one price rises, one tea goes and one arrives. The next run writes just those three rows.');
  products[0].price = 9;
  products.splice(3, 1, { sku: 'T8', title: 'Genmaicha', price: 7.1, tags: ['green', 'Japan'] });
  await runAndShow(lastSeq);

  console.log(`\n$ weir cat products | head -1\n${firstLine}\n\nThe shards are in examples/shop/.weir/data/products/.`);
} finally {
  shop.close();
}
