import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeBody, encodeBody } from '../../../shared/store/backends/aws/message-body.js';
import { useEmulators } from '../../support/emulators.js';
import { type Fault, jsonOf, jsonReply, loseReply } from '../../support/fault-proxy.js';
import { awsStore } from '../../support/stores.js';
import { behindProxy } from './behind-proxy.js';
import { bodiesOf, send, take } from './contract/queue.js';
import { numbered } from './contract/table.js';

const endpoints = useEmulators();

/** Does all of a batch but its first entry, and still answers 200. */
function failFirst(Code: string, SenderFault: boolean): Fault {
  return async ({ input, forward }) => {
    const [{ Id }, ...Entries] = input.Entries;
    const done = Entries.length > 0 ? jsonOf(await forward({ ...input, Entries })) : { Successful: [] };
    return jsonReply({ ...done, Failed: [{ Id, Code, SenderFault }] });
  };
}

test('only the entries that SQS failed are sent again', async () => {
  const { queue, proxy } = await behindProxy(endpoints);
  proxy.inject('SendMessageBatch', failFirst('InternalError', false), 2);
  await send(queue, numbered(4));
  expect(proxy.calls.map(({ input }) => input.Entries.length)).toEqual([4, 1, 1]);
  expect(bodiesOf(await take(queue, 4))).toEqual(numbered(4));
});

test('an entry that SQS refuses fails the send', async () => {
  const { queue, proxy } = await behindProxy(endpoints);
  proxy.inject('SendMessageBatch', failFirst('InvalidParameterValue', true));
  await expect(send(queue, numbered(4))).rejects.toThrow(/SQS queue .* \(InvalidParameterValue/);
  expect(proxy.calls).toHaveLength(1);
});

test('a removal that SQS failed is sent again, and a stale receipt is let go', async () => {
  const { queue, proxy } = await behindProxy(endpoints);
  await send(queue, numbered(3));
  const receipts = (await take(queue, 3)).map(({ receipt }) => receipt);
  proxy.inject('DeleteMessageBatch', failFirst('InternalError', false));
  proxy.inject('DeleteMessageBatch', failFirst('ReceiptHandleIsInvalid', true));
  await queue.remove(receipts);
  expect(proxy.callsOf('DeleteMessageBatch').map(({ input }) => input.Entries.length)).toEqual([3, 1]);
});

test('a lost reply repeats a message and does not lose it', async () => {
  const { queue, proxy } = await behindProxy(endpoints);
  proxy.inject('SendMessageBatch', loseReply);
  await send(queue, ['once']);
  expect(bodiesOf(await take(queue, 2))).toEqual(['once', 'once']);
});

test('a batch holds ten entries and a mebibyte at most, measured as sent', async () => {
  const { queue, proxy } = await behindProxy(endpoints);
  await send(queue, numbered(21));
  await send(queue, Array(5).fill('é'.repeat(131_072)));
  await send(queue, Array(3).fill('\0'.repeat(262_144)));
  const sizes = proxy.calls.map(({ input }) => input.Entries.length);
  expect([sizes.slice(0, 3).sort(), sizes.slice(3, 5).sort(), sizes.slice(5).sort()]).toEqual([
    [1, 10, 10],
    [1, 4],
    [1, 2],
  ]);
});

test('delays, visibility and batch size stay within what SQS takes', async () => {
  const { queue, proxy } = await behindProxy(endpoints);
  await queue.send([undefined, -1, Number.NaN, 1, 1001, 900_001, Infinity].map((delayMs) => ({ body: 'x', delayMs })));
  await queue.receive({ max: 500, hideForMs: 86_400_000 });
  const [sent, received] = proxy.calls.map(({ input }) => input);
  expect(sent.Entries.map(({ DelaySeconds }) => DelaySeconds)).toEqual([0, 0, 0, 1, 2, 900, 900]);
  expect(received).toMatchObject({ MaxNumberOfMessages: 10, VisibilityTimeout: 43_200, WaitTimeSeconds: 1 });
});

test('a missing queue is named, with what to do', async () => {
  const { location } = await awsStore();
  const { queue } = await awsStore({ ...location, queueUrl: `${location.queueUrl}-absent` });
  await expect(send(queue, ['x'])).rejects.toThrow(/-absent \(QueueDoesNotExist.*run `weir deploy`/);
});

test('a body is encoded only if it must be, and always comes back', () => {
  expect(encodeBody('{"a":"é😀\uFFFD"}\t\r\n')).toBe('{"a":"é😀\uFFFD"}\t\r\n');
  const piece = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('\uFFFE', '\uFFFF', '\0', 'base64:', '\uFEFF'));
  const allowed = (code: number) => (code < 0x20 ? [9, 10, 13].includes(code) : code !== 0xfffe && code !== 0xffff);
  const roundTrip = fc.property(fc.array(piece), (pieces) => {
    const sent = encodeBody(pieces.join(''));
    expect([...sent].every((character) => allowed(character.codePointAt(0)))).toBe(true);
    expect(decodeBody(sent)).toBe(pieces.join(''));
  });
  fc.assert(roundTrip, { seed: 1 });
});
