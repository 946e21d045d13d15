// The one place where bytes from outside become text. It guesses nothing: callers say which encoding was declared.
import { getBOMEncoding, normalizeEncoding, TextDecoder } from '@exodus/bytes/encoding.js';

/** The WHATWG name for a label such as `latin1`, if it can be decoded. */
export function encodingNamed(label: string): string | undefined {
  const name = normalizeEncoding(label);
  return name === null || name === 'replacement' ? undefined : name;
}

/** A decoder for these bytes, whole or in slices. A byte order mark overrules `encoding`, and is not part of the text. */
export function decoderFor(bytes: Uint8Array, encoding = 'utf-8', fatal = false): InstanceType<typeof TextDecoder> {
  return new TextDecoder(getBOMEncoding(bytes) ?? encoding, { fatal });
}

/** Bytes that do not fit the encoding become U+FFFD. */
export function decodeText(bytes: Uint8Array, encoding?: string): string {
  return decoderFor(bytes, encoding).decode(bytes);
}

/** Whether `text`, which was decoded from `bytes`, lost some of them. A U+FFFD that the bytes spell out is no loss. */
export function lostBytes(text: string, bytes: Uint8Array, encoding?: string): boolean {
  if (!text.includes('\ufffd')) return false;
  try {
    decoderFor(bytes, encoding, true).decode(bytes);
    return false;
  } catch {
    // The strict decoder throws at the first byte that it cannot read.
    return true;
  }
}
