// What opens a socket, with the authorities that it trusts and the certificate that it shows.
import tls from 'node:tls';
import { CONNECT_OPTIONS } from '../../base/connecting.js';
import type { TlsOptions } from '../../base/options/source-options.js';
import { publicLookup } from './addresses.js';
import { buildConnector } from './undici-internals.js';

export interface Connectors {
  /** A socket is used again only by requests that have the same connectors. */
  id: number;
  anyAddress: buildConnector.connector;
  publicAddress: buildConnector.connector;
  /** It never shows the client's certificate. */
  toProxy: buildConnector.connector;
}

let made = 0;

/** Each connector has its own cache of TLS sessions, so a session never passes from one identity to another. */
function connectors(secure: tls.SecureContextOptions | undefined, toProxy?: buildConnector.connector): Connectors {
  const options = { ...CONNECT_OPTIONS, timeout: 0, ...(secure && { secureContext: tls.createSecureContext(secure) }) };
  const anyAddress = buildConnector(options);
  const publicAddress = buildConnector({ ...options, lookup: publicLookup() });
  return { id: made++, anyAddress, publicAddress, toProxy: toProxy ?? anyAddress };
}

const DEFAULT_CONNECTORS = connectors(undefined);

/** Node 22.15 and later can list the authorities of `NODE_EXTRA_CA_CERTS` along with its own. */
function defaultAuthorities(): readonly string[] {
  return (tls as { getCACertificates?(): string[] }).getCACertificates?.() ?? tls.rootCertificates;
}

/** `ca` is trusted for every host, beside the usual authorities. The certificate is shown only to `origins`. */
export function connectorsFor(
  options: TlsOptions | undefined,
  origins: readonly string[] = [],
): (url: URL) => Connectors {
  if (options === undefined) return () => DEFAULT_CONNECTORS;
  const { cert, key } = options;
  const trust = options.ca === undefined ? undefined : { ca: [...defaultAuthorities(), options.ca] };
  const anonymous = trust ? connectors(trust) : DEFAULT_CONNECTORS;
  const identified = cert && key ? connectors({ ...trust, cert, key }, anonymous.toProxy) : anonymous;
  const own = new Set(origins);
  return ({ origin }) => (own.has(origin) ? identified : anonymous);
}
