// Turns a shop's signed webhook into a request to `weir serve --listen`. Change the two headers and the page's URL to
// those of your sender.
import { createHmac, timingSafeEqual } from 'node:crypto';
import { createServer } from 'node:http';

const { WEBHOOK_SECRET, WEIR_TOKEN, PORT = '8081' } = process.env;
const { SHOP_URL = 'https://shop.example', WEIR_URL = 'http://127.0.0.1:8080' } = process.env;
if (!WEBHOOK_SECRET || !WEIR_TOKEN) throw new Error('Set WEBHOOK_SECRET and WEIR_TOKEN.');

const MAX_BODY_BYTES = 2 ** 20;

function isSigned(body, signature = '') {
  const [wanted, given] = [createHmac('sha256', WEBHOOK_SECRET).update(body).digest(), Buffer.from(signature, 'hex')];
  return given.length === wanted.length && timingSafeEqual(given, wanted);
}

/** Gives the status for the sender, which is to try again after any but a 2xx. */
async function relay(request) {
  if (!(Number(request.headers['content-length']) <= MAX_BODY_BYTES)) return 413;
  const body = Buffer.concat(await request.toArray());
  if (!isSigned(body, request.headers['x-signature'])) return 401;
  const { product } = JSON.parse(body);
  const response = await fetch(`${WEIR_URL}/sources/products/urls`, {
    method: 'POST',
    headers: { authorization: `Bearer ${WEIR_TOKEN}` },
    body: JSON.stringify({
      urls: [`${SHOP_URL}/p/${encodeURIComponent(product.id)}`],
      id: request.headers['x-delivery-id'],
      priority: 'high',
    }),
  });
  const reply = await response.text();
  if (response.status !== 202) throw new Error(`Weir answered ${response.status}: ${reply}`);
  return 202;
}

const server = createServer(async (request, response) => {
  const status = await relay(request).catch((error) => {
    console.error(error.message);
    return 502;
  });
  response.writeHead(status).end();
});
server.listen(Number(PORT), '127.0.0.1', () => console.log(`Listening at http://127.0.0.1:${server.address().port}`));
