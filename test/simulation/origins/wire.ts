// The network between the workers and the origins.

import { Failure } from '../../../shared/base/failures.js';
import type { HttpRequest } from '../../../shared/base/http.js';
import type { Transport } from '../../../shared/net/wire/transport.js';
import type { Process } from '../fleet/process.js';
import type { World } from '../world.js';
import type { Answer } from './answer.js';
import { isTold } from './lie.js';

export type Wire = (process: Process) => Transport;

export interface WireWatch {
  /** A request has left for this host, from a worker that did not freeze after it had got its turn. */
  onRequest(host: string): void;
  /** Gives the response its number. */
  onAnswer(): number;
  onReceived(worker: string, url: string): void;
  onRecords(worker: string, url: string, served: number): void;
  onLie(worker: string, url: string): void;
}

export function createWire(world: World, watch: WireWatch): Wire {
  const { chance, faults, scheduler, origins } = world;
  const downUntil = new Map<string, number>();

  function answer(request: HttpRequest, url: URL, served: number): (Answer & { isLie?: true }) | undefined {
    const origin = origins.find(({ name }) => url.pathname.startsWith(`/${name}/`));
    const lie = origin?.lie;
    const lying = () => {
      const told = isTold(lie) ? lie.answer(url, served) : undefined;
      return told && { ...told, isLie: true as const };
    };
    const inFront = lie?.isInFront && lying();
    if (inFront) return inFront;
    if (faults.strikes('connection reset')) return undefined;
    if (faults.strikes('server down for a while')) downUntil.set(url.href, scheduler.now + chance.span(2_000, 60_000));
    if (!faults.over && (downUntil.get(url.href) ?? 0) > scheduler.now) return { status: 503 };
    if (faults.strikes('server error')) return { status: 500 };
    if (faults.strikes('server throttled'))
      return { status: 429, headers: chance.pick([{}, { 'retry-after': '1' }, { 'retry-after': '20' }]) };
    if (origin && !lie?.standsStill && faults.strikes('source changed in a walk')) {
      // Much changes while a worker is frozen, so that what it has read is likely to be out of date when it wakes.
      for (let edits = world.frozen.size > 0 ? 8 : 1; edits > 0; edits--) origin.change();
    }
    return lying() ?? origin?.answer(request, url, served) ?? { status: 404 };
  }

  const delay = () => (faults.strikes('server slow') ? chance.span(500, 10_000) : chance.between(5, 150));

  return (process) => ({
    close: async () => {},
    sender: () => (request) =>
      new Promise((resolve, reject) => {
        if (process.dead) return;
        const url = new URL(request.url);
        const fault = faults.forCall('request', request.url, 1);
        if (fault) process.suffer(fault);
        if (fault !== 'worker frozen' && fault !== 'crash before a call') watch.onRequest(url.host);

        process.after(0, () => request.onSent?.());
        process.after(delay(), () => {
          const served = watch.onAnswer();
          const given = answer(request, url, served);
          world.trace?.(`${process.id} GET ${request.url} is answer ${served}: ${given?.status} ${given?.body ?? ''}`);
          process.after(delay(), () => {
            if (!given) return reject(new Failure('network', 'The connection was reset.'));
            watch.onReceived(process.id, request.url);
            if (given.records) watch.onRecords(process.id, request.url, served);
            if (given.isLie) watch.onLie(process.id, request.url);
            const { status, headers = {}, body = '' } = given;
            resolve({ url: request.url, status, headers, body: Buffer.from(body) });
          });
        });
      }),
  });
}
