import dns from 'node:dns';
import { expect, onTestFinished, test, vi } from 'vitest';
import { reply, serve } from '../../support/origin.js';
import { get, sender } from './sender.js';

test("a process that is busy for over 250 ms does not give up a host's first address", async () => {
  const { port } = new URL((await serve(reply('here'))).url);
  // Only the first address has a server.
  const addresses = ['127.0.0.1', '127.0.0.2'].map((address) => ({ address, family: 4 }));
  const lookup = vi.spyOn(dns, 'lookup').mockImplementation(((_host, _options, answer) =>
    setImmediate(() => {
      answer(null, addresses);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
    })) as never);
  onTestFinished(() => lookup.mockRestore());
  expect((await sender()(get(`http://localhost:${port}/`))).body.toString()).toBe('here');
  expect(lookup).toHaveBeenCalledOnce();
});
