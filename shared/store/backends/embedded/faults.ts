import { codeOf, messageOf, WeirError } from '../../../base/errors.js';

export function isBusy(error: unknown): boolean {
  return /^SQLITE_(BUSY|PROTOCOL)/.test(codeOf(error));
}

const DAMAGE_ADVICE =
  'Sealed shards under data/ are unharmed. Move the files weir.db* out of the folder, and rebuild the database from the shards with `weir recover`.';

/** Damage that SQLite has not raised as an error of its own. */
export function damage(message: string): Error {
  return Object.assign(new Error(message), { code: 'SQLITE_CORRUPT' });
}

const EXPLANATIONS: [codes: RegExp, what: string, advice: string][] = [
  [/^(ENOSPC|EDQUOT|EFBIG|SQLITE_FULL)$/, 'cannot grow, as the disk is full', 'Free some space and run again.'],
  [
    /^(EACCES|EPERM|EROFS|SQLITE_(READONLY|CANTOPEN|PERM).*)$/,
    'is read-only, or closed to this user',
    'Make the folder and its files writable, or choose another with --dir.',
  ],
  [/^SQLITE_(CORRUPT|NOTADB)/, 'has a damaged database', DAMAGE_ADVICE],
  [
    /^(EIO|SQLITE_IOERR.*)$/,
    'is on a disk that is full or failing',
    'Free some space or mend the disk, and run again.',
  ],
  [/^(EEXIST|ENOTDIR)$/, 'has a file where it needs a folder', 'Move that file, or choose another folder with --dir.'],
  [/^EXDEV$/, 'spans two file systems', 'Keep the whole folder on one.'],
  [/^SQLITE_BUSY/, 'stayed locked by another process', 'Resume or end any Weir process that is suspended.'],
];

/** Turns a fault of the disk or the database into an error that says what to do. Any other is given back as it is. */
export function explainFault(error: unknown, dir: string): unknown {
  const found = EXPLANATIONS.find(([codes]) => codes.test(codeOf(error)));
  if (!found) return error;
  const [, what, advice] = found;
  return new WeirError(`The store in ${dir} ${what} (${messageOf(error)}). ${advice}`, { cause: error });
}
