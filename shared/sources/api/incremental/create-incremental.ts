import type { SourceOptions } from '../../../base/options/source-options.js';
import type { ApiOptions } from '../schema.js';
import { idCursor } from './id-cursor.js';
import type { Incremental } from './incremental.js';
import { timeCursor } from './time-cursor.js';
import { tokenCursor } from './token-cursor.js';

export function createIncremental({
  incremental,
  paginate,
  auth,
  deletes,
}: SourceOptions & ApiOptions): Incremental | undefined {
  if (!incremental) return undefined;
  if (incremental.type === 'token') return tokenCursor(incremental, paginate || undefined, auth);
  return incremental.type === 'id' ? idCursor(incremental) : timeCursor(incremental, deletes !== false);
}
