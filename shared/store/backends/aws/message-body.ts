// SQS takes only the characters that XML allows, and JSON.stringify leaves two of the others raw: U+FFFE and U+FFFF.
// A body that holds any goes as base64 behind a mark. Every other goes as it is, and can be read in the console.
const REFUSED = /[^\t\n\r\x20-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/u;
const MARK = 'base64:';

export function encodeBody(body: string): string {
  return REFUSED.test(body) || body.startsWith(MARK) ? MARK + Buffer.from(body).toString('base64') : body;
}

export function decodeBody(sent: string): string {
  return sent.startsWith(MARK) ? Buffer.from(sent.slice(MARK.length), 'base64').toString() : sent;
}
