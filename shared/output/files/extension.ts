// A stored file's extension always comes from this list, so that a site cannot choose a name such as `.exe` or `.html`
// that a double click or a web server would run.

const OFFICE = 'application/vnd.openxmlformats-officedocument';
const OPEN_DOCUMENT = 'application/vnd.oasis.opendocument';

const BY_TYPE = new Map(
  Object.entries({
    'image/avif': 'avif',
    'image/bmp': 'bmp',
    'image/gif': 'gif',
    'image/heic': 'heic',
    'image/jpeg': 'jpg',
    'image/png': 'png',
    'image/svg+xml': 'svg',
    'image/tiff': 'tif',
    'image/webp': 'webp',
    'image/x-icon': 'ico',
    'audio/flac': 'flac',
    'audio/mp4': 'm4a',
    'audio/mpeg': 'mp3',
    'audio/ogg': 'ogg',
    'audio/wav': 'wav',
    'video/mp4': 'mp4',
    'video/quicktime': 'mov',
    'video/webm': 'webm',
    'font/woff2': 'woff2',
    'text/calendar': 'ics',
    'text/csv': 'csv',
    'text/markdown': 'md',
    'text/plain': 'txt',
    'text/tab-separated-values': 'tsv',
    'text/vtt': 'vtt',
    'text/xml': 'xml',
    'application/xml': 'xml',
    'application/json': 'json',
    'application/pdf': 'pdf',
    'application/rtf': 'rtf',
    'application/epub+zip': 'epub',
    'application/gzip': 'gz',
    'application/x-7z-compressed': '7z',
    'application/x-tar': 'tar',
    'application/zip': 'zip',
    'application/vnd.apache.parquet': 'parquet',
    'application/msword': 'doc',
    'application/vnd.ms-excel': 'xls',
    'application/vnd.ms-powerpoint': 'ppt',
    [`${OFFICE}.wordprocessingml.document`]: 'docx',
    [`${OFFICE}.spreadsheetml.sheet`]: 'xlsx',
    [`${OFFICE}.presentationml.presentation`]: 'pptx',
    [`${OPEN_DOCUMENT}.text`]: 'odt',
    [`${OPEN_DOCUMENT}.spreadsheet`]: 'ods',
    [`${OPEN_DOCUMENT}.presentation`]: 'odp',
  }),
);
const KNOWN = new Set(BY_TYPE.values());
const SPELLINGS = new Map(Object.entries({ jpeg: 'jpg', tiff: 'tif' }));
/** Servers give these types to many formats, such as CSV and DOCX, so the file's name says more. */
const VAGUE = new Set(['text/plain', 'application/zip', 'application/vnd.ms-excel']);

/** `named` is the extension of the name that the site gave the file, in lower case. */
export function extensionFor(type: string | undefined, named: string | undefined): string {
  const spelt = SPELLINGS.get(named ?? '') ?? named ?? '';
  const byName = KNOWN.has(spelt) ? spelt : undefined;
  const byType = BY_TYPE.get(type ?? '');
  return (VAGUE.has(type ?? '') ? (byName ?? byType) : (byType ?? byName)) ?? 'bin';
}
