// The names that sources and fields get in a database.

/** PostgreSQL's limit. It cuts a longer name without an error. */
const NAME_BYTES = 63;

/** `customerId`, `Customer ID` and `customer-id` all give `customer_id`. Letters of every script are kept. */
export function snakeCase(name: string): string {
  const words = name
    .normalize('NFC')
    .replace(/(?<=[\p{Ll}\p{N}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/gu, ' ')
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}_]+/gu);
  return words?.join('_') ?? '_';
}

/** Cuts `name` between characters, so that it fits the limit together with `suffix`. */
export function fitName(name: string, suffix = ''): string {
  const { read } = new TextEncoder().encodeInto(name, new Uint8Array(NAME_BYTES - suffix.length));
  return name.slice(0, read) + suffix;
}

/** The first of `name`, `name_2`, `name_3` and so on that is not taken. It is added to `taken`. */
export function claimName(taken: Set<string>, name: string, suffix = ''): string {
  let free = fitName(name, suffix);
  for (let number = 2; taken.has(free); number++) free = fitName(name, `${suffix}_${number}`);
  taken.add(free);
  return free;
}

export const tableNameOf = (source: string): string => fitName(snakeCase(source));
