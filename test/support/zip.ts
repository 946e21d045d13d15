import { crc32, deflateRawSync } from 'node:zlib';

/** A zip of these files, laid out as in sections 4.3.7, 4.3.12 and 4.3.16 of PKWARE's APPNOTE. */
export function zipOf(files: Record<string, string | Buffer>): Buffer {
  const fields = (...values: [bytes: number, value: number][]) =>
    Buffer.concat(
      values.map(([bytes, value]) => {
        const field = Buffer.alloc(bytes);
        field.writeUIntLE(value, 0, bytes);
        return field;
      }),
    );
  let [body, directory] = [Buffer.alloc(0), Buffer.alloc(0)];
  for (const [path, content] of Object.entries(files)) {
    const [name, data, packed] = [Buffer.from(path), Buffer.from(content), deflateRawSync(content)];
    const sizes = fields([4, crc32(data)], [4, packed.length], [4, data.length], [2, name.length], [2, 0]);
    const shared = Buffer.concat([fields([2, 20], [2, 0], [2, 8], [4, 0]), sizes]);
    const place = fields([6, 0], [4, 0], [4, body.length]);
    directory = Buffer.concat([directory, fields([4, 0x02014b50], [2, 20]), shared, place, name]);
    body = Buffer.concat([body, fields([4, 0x04034b50]), shared, name, packed]);
  }
  const count = Object.keys(files).length;
  const end = fields([4, 0x06054b50], [4, 0], [2, count], [2, count], [4, directory.length], [4, body.length], [2, 0]);
  return Buffer.concat([body, directory, end]);
}
