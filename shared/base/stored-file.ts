// The value of a `type: file` field, from the link that a page gives to the file that a row names.
import { isJsonObject, type JsonObject, type JsonValue } from './records/json.js';

export type StoredFile = {
  url: string;
  /** From the store's root. */
  path: string;
  bytes: number;
  sha256: string;
  contentType: string | null;
};

/** No parsed HTML holds a NUL, so no field or attribute can have this name. */
const LINK = '\0file';

/** Stands in a record until the file is downloaded. It is plain JSON, so it survives any copying of the record. */
export type FileLink = { url: string; [LINK]: 'needed' | 'optional' };

export function fileLink(url: string, allowMissing: boolean): FileLink {
  return { url, [LINK]: allowMissing ? 'optional' : 'needed' };
}

export function isFileLink(value: JsonValue): value is FileLink & JsonObject {
  return isJsonObject(value) && Object.hasOwn(value, LINK) && typeof value.url === 'string';
}

export const mayBeMissing = (link: FileLink): boolean => link[LINK] === 'optional';

/**
 * The SHA-256 checksums in a row's text. A row names a file if it holds its checksum, wherever a hook or `transform`
 * has moved the value.
 */
export function checksumsIn(text: string): string[] {
  return text.match(/[0-9a-f]{64}(?![0-9a-f])/g) ?? [];
}
