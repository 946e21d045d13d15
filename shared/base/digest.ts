import { hash } from 'node:crypto';

/** 132 bits of SHA-256, safe in a key or a path. Stored state depends on it, so it never changes. */
export function digest(text: string): string {
  return hash('sha256', text, 'base64url').slice(0, 22);
}

/** A whole number, padded with zeros so that it sorts correctly as text. */
export function sortable(value: number, digits: number): string {
  return String(Math.floor(value)).padStart(digits, '0');
}
