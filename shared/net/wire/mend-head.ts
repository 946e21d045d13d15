// undici refuses response heads that browsers accept: bare line feeds, control bytes, folded lines, stray spaces, a
// repeated length. It has no lenient mode, so such a head is rewritten on its way out of the socket. A socket carries
// one request at a time, so no reading of a head can mix up two responses.
import type { Socket } from 'node:net';

export const MAX_HEAD_BYTES = 256 * 1024;

const NAME = "[\\w!#$%&'*+.^`|~-]+";
const SOUND_HEAD = new RegExp(`^HTTP/1\\.[01] [2-9]\\d\\d[ -~]*\\r\\n(?:${NAME}:[\\t -~\\x80-\\xff]*\\r\\n)*\\r\\n$`);
const TWO_FRAMINGS = /\n(?:content-length|transfer-encoding):.*\n(?:content-length|transfer-encoding):/is;
const STATUS_LINE = /^\s*HTTP\/(\d(?:\.\d)?)[ \t]+(\d{3})/i;
const HEADER_LINE = new RegExp(`^(${NAME})[ \\t]*:(.*)$`, 's');
const CONTROL_BYTES = /[^\t -~\x80-\xff]/g;

/** Mends the next head after each call of the function that it returns. */
export function mendHeads(socket: Socket): () => void {
  const read = socket.read.bind(socket);
  let held: Buffer | undefined;
  const NOTHING = Buffer.alloc(0);

  socket.read = (size?: number): Buffer | null => {
    const chunk: Buffer | null = read(size);
    if (!held || !chunk) return chunk;
    let bytes = held.length > 0 ? Buffer.concat([held, chunk]) : chunk;
    for (let end = endOfHead(bytes); end > 0; end = endOfHead(bytes)) {
      const head = bytes.toString('latin1', 0, end);
      const mended = SOUND_HEAD.test(head) && !TWO_FRAMINGS.test(head) ? head : mendHead(head);
      if (mended !== '') {
        held = undefined;
        return mended === head ? bytes : Buffer.concat([Buffer.from(mended, 'latin1'), bytes.subarray(end)]);
      }
      bytes = bytes.subarray(end);
    }
    held = bytes.length > MAX_HEAD_BYTES ? undefined : bytes;
    // undici reads until it gets null, and only an empty read makes the socket announce more.
    return held ? socket.read(size) : bytes;
  };
  return () => {
    held = NOTHING;
  };
}

function endOfHead(bytes: Buffer): number {
  for (let at = bytes.indexOf(10); at >= 0; at = bytes.indexOf(10, at + 1)) {
    if (bytes[at + 1] === 10) return at + 2;
    if (bytes[at + 1] === 13 && bytes[at + 2] === 10) return at + 3;
  }
  return -1;
}

/** Gives '' for what only precedes the real head: blank lines, or a 1xx. What is not HTTP is left for undici to refuse. */
function mendHead(head: string): string {
  const [statusText, version, status] = STATUS_LINE.exec(head) ?? [];
  if (!statusText) return head.trim() === '' ? '' : head;
  if (Number(status) < 200) return '';
  const lines = head
    .slice(statusText.length)
    .replace(/\r?\n[ \t]+/g, ' ')
    .split(/\r?\n/)
    .slice(1);
  const chunked = lines.some((line) => /^transfer-encoding[ \t]*:.*chunked/i.test(line));
  const kept = [`HTTP/${version === '1.0' ? '1.0' : '1.1'} ${status} `];
  // Lengths that differ both stay, and undici refuses them as a browser would.
  const framing = new Set(chunked ? ['transfer-encoding: chunked'] : []);
  for (const line of lines) {
    const [, name, rest = ''] = HEADER_LINE.exec(line) ?? [];
    if (!name || /^transfer-encoding$/i.test(name)) continue;
    const value = rest.replace(CONTROL_BYTES, ' ');
    if (!/^content-length$/i.test(name)) kept.push(`${name}:${value}`);
    else if (!chunked) framing.add(`content-length: ${value.trim()}`);
  }
  return [...kept, ...framing, '', ''].join('\r\n');
}
