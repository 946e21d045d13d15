// `proxies: env` sends requests through the network's own proxy, by the variables that curl reads. That proxy is no
// part of a pool, so it is neither scored nor leased to one worker.
import { unescape as percentDecode } from 'node:querystring';
import ipaddr from 'ipaddr.js';
import { Failure } from '../../base/failures.js';
import type { Layer } from '../../base/http.js';
import type { LayerContext } from '../layer.js';
import { bareHostname } from '../wire/addresses.js';

const variable = (name: string): string => (process.env[name.toLowerCase()] || process.env[name] || '').trim();

/** An entry of `NO_PROXY` is `*`, a range of addresses, or a host with its subdomains and perhaps a port. */
function covers(entry: string, url: URL): boolean {
  const hostname = bareHostname(url);
  if (entry === '*' || entry === hostname) return true;
  if (ipaddr.isValidCIDR(entry)) {
    const range = ipaddr.parseCIDR(entry);
    const address = ipaddr.isValid(hostname) ? ipaddr.parse(hostname) : undefined;
    return address?.kind() === range[0].kind() && address.match(range);
  }
  const [, host = '', port] = /^(?:\*?\.)?(.*?)(?::(\d+))?$/.exec(entry) ?? [];
  const fitsPort = port === undefined || port === (url.port || (url.protocol === 'https:' ? '443' : '80'));
  return fitsPort && `.${url.hostname}`.endsWith(`.${host}`);
}

export function envProxy({
  options,
  redactor,
}: {
  options: Pick<LayerContext['options'], 'proxies'>;
  redactor: LayerContext['redactor'];
}): Layer | undefined {
  if (options.proxies !== 'env') return undefined;
  const direct = variable('NO_PROXY')
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);

  function proxyIn(name: string): () => string | undefined {
    const written = variable(name);
    const url = URL.parse(written.includes('://') ? written : `http://${written}`);
    if (url?.password) {
      redactor.learn(percentDecode(url.password));
      redactor.learn(Buffer.from(percentDecode(`${url.username}:${url.password}`)).toString('base64'));
    }
    return () => {
      if (written === '') return undefined;
      if (url && /^https?:$/.test(url.protocol)) return url.href;
      throw new Failure('fatal', `${name} is not the URL of an http: or https: proxy.`);
    };
  }

  const [secure, plain] = [proxyIn('HTTPS_PROXY'), proxyIn('HTTP_PROXY')];
  return (next) => async (request) => {
    const url = new URL(request.url);
    if (direct.some((entry) => covers(entry, url))) return next(request);
    return next({ ...request, proxy: url.protocol === 'https:' ? secure() : plain() });
  };
}
