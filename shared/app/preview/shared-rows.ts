import type { RowKey, Table } from '../../store/ports/table.js';

/**
 * A host's rate is the fleet's, and so is an OAuth2 token, whose renewal may spend the only refresh token. Those rows,
 * and the heads that say whose rate counts, are the real ones. No call of the engine mixes them with others.
 */
export function sharingWith(real: Table, own: Table): Table {
  const tableOf = (key: RowKey | undefined): Table => (/^#(host#|oauth2$)/.test(key?.pk ?? '') ? real : own);
  return {
    ...own,
    read: (keys) => (keys[0]?.sk === 'head' ? real : tableOf(keys[0])).read(keys),
    write: (writes) => tableOf(writes.map((write) => ('put' in write ? write.put : write.delete))[0]).write(writes),
  };
}
