import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf, WeirError } from '../../../shared/base/errors.js';

export const LOOPBACK = '127.0.0.1';

export interface Listening {
  /** With no closing slash. */
  url: string;
  close(): void;
}

export class PortTaken extends WeirError {}

/** `flag` is how a user chooses another port. */
export async function listen(server: Server, host: string, port: number, flag: string): Promise<Listening> {
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE')
      throw new PortTaken(`Port ${port} is in use. Choose another with ${flag}.`);
    throw new WeirError(`Cannot listen on ${host}, port ${port}: ${messageOf(error)}. Check ${flag}.`);
  }
  return {
    url: `http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
