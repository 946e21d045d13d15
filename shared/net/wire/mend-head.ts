// undici refuses response heads that browsers accept: bare line feeds, control bytes, folded lines, stray spaces, a
// repeated length. This rewrites such a head into one that it takes.

export const MAX_HEAD_BYTES = 256 * 1024;

const NAME = "[\\w!#$%&'*+.^`|~-]+";
const SOUND_HEAD = new RegExp(`^HTTP/1\\.[01] [2-9]\\d\\d[ -~]*\\r\\n(?:${NAME}:[\\t -~\\x80-\\xff]*\\r\\n)*\\r\\n$`);
const TWO_FRAMINGS = /\n(?:content-length|transfer-encoding):.*\n(?:content-length|transfer-encoding):/is;
const STATUS_LINE = /^\s*HTTP\/(\d(?:\.\d)?)[ \t]+(\d{3})/i;
const HEADER_LINE = new RegExp(`^(${NAME})[ \\t]*:(.*)$`, 's');
const CONTROL_BYTES = /[^\t -~\x80-\xff]/g;

/** The offset just past the blank line that ends a head, or -1. */
export function endOfHead(bytes: Buffer): number {
  for (let at = bytes.indexOf(10); at >= 0; at = bytes.indexOf(10, at + 1)) {
    if (bytes[at + 1] === 10) return at + 2;
    if (bytes[at + 1] === 13 && bytes[at + 2] === 10) return at + 3;
  }
  return -1;
}

/** Gives '' for what only precedes the real head: blank lines, or a 1xx. What is not HTTP is left for undici to refuse. */
export function mendedHead(head: string): string {
  if (SOUND_HEAD.test(head) && !TWO_FRAMINGS.test(head)) return head;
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
