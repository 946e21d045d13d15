import { onTestFinished } from 'vitest';
import type { HttpRequest } from '../../../shared/base/http.js';
import { createTransport, type SenderOptions } from '../../../shared/net/wire/transport.js';

/** A real transport that may reach loopback, closed when the test ends. */
export function sender(options: Partial<SenderOptions> = {}, maxSockets?: number) {
  const transport = createTransport({ maxSockets });
  onTestFinished(() => transport.close());
  return transport.sender({ timeout: 20_000, maxBodySize: 2 ** 20, isNamed: () => true, ...options });
}

export const get = (url: string, more: Partial<HttpRequest> = {}): HttpRequest => ({
  url,
  method: 'GET',
  headers: {},
  ...more,
});

/** The error of a promise that must fail. */
export const failureOf = (promise: Promise<unknown>) =>
  promise.then(
    () => Promise.reject(new Error('It did not fail.')),
    (error) => error,
  );
