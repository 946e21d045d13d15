// undici's own pools are bounded for each host but not across hosts, and a Lambda has 1,024 descriptors in all.
import { type Connection, KEEP_ALIVE_MS, openConnection, type Route } from './connection.js';

export const MAX_SOCKETS = 512;

export interface Loan {
  connection: Connection;
  /** How long the connection had been idle. A new one has no value. */
  idleMs: number | undefined;
  /** Ends the loan, and is called once. Only a connection whose response was read to its end can be used again. */
  release(reusable: boolean): void;
}

export interface ConnectionPool {
  /** Waits while every socket is in use. */
  borrow(route: Route, fresh: boolean): Promise<Loan>;
  close(): void;
}

interface Idle {
  connection: Connection;
  key: string;
  since: number;
}

export function connectionPool(maxSockets: number): ConnectionPool {
  let loans = 0;
  const waiting: (() => void)[] = [];
  const lent = new Set<Connection>();
  /** Oldest first. */
  const idle: Idle[] = [];

  function passOn(): void {
    const next = waiting.shift();
    if (next) next();
    else loans--;
  }

  function lend(route: Route, fresh: boolean): Loan {
    // By the wall clock, since the timers of a frozen Lambda stand still while its sockets die.
    const now = Date.now();
    while (idle[0] && now - idle[0].since > KEEP_ALIVE_MS) idle.shift()?.connection.destroy();
    const key = `${route.url.origin} ${route.named} ${route.proxy} ${route.connectors.id}`;
    const at = fresh ? -1 : idle.findLastIndex((entry) => entry.key === key);
    const [reused] = at < 0 ? [] : idle.splice(at, 1);
    const connection = reused?.connection ?? openConnection(route);
    lent.add(connection);
    if (lent.size + idle.length > maxSockets) idle.shift()?.connection.destroy();
    return {
      connection,
      idleMs: reused && now - reused.since,
      release(reusable) {
        if (lent.delete(connection) && reusable) idle.push({ connection, key, since: Date.now() });
        else connection.destroy();
        passOn();
      },
    };
  }

  return {
    async borrow(route, fresh) {
      if (loans < maxSockets) loans++;
      else await new Promise<void>((resolve) => waiting.push(resolve));
      try {
        return lend(route, fresh);
      } catch (error) {
        passOn();
        throw error;
      }
    },
    close() {
      for (const { connection } of idle.splice(0)) connection.destroy();
      for (const connection of lent) connection.destroy();
      lent.clear();
    },
  };
}
