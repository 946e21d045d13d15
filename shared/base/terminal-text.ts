// Fetched text reaches the terminal in rows, URLs and errors, and must not be able to move its cursor, set its title or
// reverse what it shows.

/** Every control character but the line feed and the tab, and the marks that override the direction of text. */
const ACTIVE = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Writes them as JSON does, so a line of JSON stays valid and means what it meant. */
export function printable(text: string): string {
  return text.replace(ACTIVE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** For text that must not pass for a line of Weir's own. */
export function oneLine(text: string): string {
  return printable(text.replace(/\s+/g, ' ').trim());
}
