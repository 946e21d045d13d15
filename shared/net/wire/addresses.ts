// A fetched page chooses the next URL, so it must not be able to lead a worker into its own network.
import { lookup } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import ipaddr from 'ipaddr.js';
import { Failure } from '../../base/failures.js';

/** False for private, loopback, link-local and otherwise reserved addresses, also when IPv6 wraps them. */
export function isPublicAddress(address: string): boolean {
  const parsed = ipaddr.process(address);
  if (parsed.kind() === 'ipv4') return parsed.range() === 'unicast';
  if (parsed.match(NAT64)) return ipaddr.fromByteArray(parsed.toByteArray().slice(12)).range() === 'unicast';
  return parsed.match(GLOBAL_UNICAST) && parsed.range() === 'unicast';
}

const NAT64 = ipaddr.parseCIDR('64:ff9b::/96');
const GLOBAL_UNICAST = ipaddr.parseCIDR('2000::/3');

/** A URL's hostname as a socket takes it: an IPv6 address loses its brackets. */
export function bareHostname(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, '');
}

/** Refuses what is private on its face. A socket looks up no literal address, and a proxy does its own look-ups. */
export function refusePrivateLiteral(url: URL, proxied: boolean): void {
  const hostname = bareHostname(url);
  if (isIP(hostname) ? !isPublicAddress(hostname) : proxied && /(^|\.)localhost\.?$/.test(hostname))
    throw refusal(hostname);
}

/** The socket connects to the very addresses that were checked, so a name cannot change its answer in between. */
export function publicLookup(resolve: LookupFunction = lookup): LookupFunction {
  return (hostname, options, callback) => {
    resolve(hostname, { ...options, all: true }, (error, found) => {
      if (error || typeof found === 'string') return callback(error, found);
      const allowed = found.filter(({ address }) => isPublicAddress(address));
      if (!allowed[0]) return callback(refusal(`${hostname} (${found[0]?.address})`), []);
      if (options.all) callback(null, allowed);
      else callback(null, allowed[0].address, allowed[0].family);
    });
  };
}

function refusal(host: string): Failure {
  return new Failure('fatal', `Refused ${host}: it is a private address. Name the host in the config to allow it.`);
}
