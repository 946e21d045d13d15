import { fileWriter, ParquetWriter, type SchemaElement } from 'hyparquet-writer';
import { type JsonValue, stringifyJson, textOf } from '../../base/records/json.js';
import { type ColumnType, DECIMAL_DIGITS, scaled } from './column-type.js';
import type { Column, Table } from './table.js';

/** A row group is held in memory, and ends at whichever of these comes first. */
const GROUP = { rows: 50_000, size: 16 * 2 ** 20, cells: 2_000_000 };

const TEXT = { type: 'BYTE_ARRAY', converted_type: 'UTF8' } as const;

function elementsOf({ name, type }: Column, json: 'UTF8' | 'JSON'): SchemaElement[] {
  const optional = { name, repetition_type: 'OPTIONAL' } as const;
  switch (type.kind) {
    case 'boolean':
      return [{ ...optional, type: 'BOOLEAN' }];
    case 'integer':
      return [{ ...optional, type: 'INT64' }];
    case 'double':
      return [{ ...optional, type: 'DOUBLE' }];
    case 'decimal': {
      const digits = { precision: DECIMAL_DIGITS, scale: type.scale };
      return [{ ...optional, type: 'FIXED_LEN_BYTE_ARRAY', type_length: 16, converted_type: 'DECIMAL', ...digits }];
    }
    case 'time':
      return [{ ...optional, type: 'INT64', converted_type: 'TIMESTAMP_MILLIS', logical_type: UTC_MILLIS }];
    case 'text':
    case 'mixed':
      return [{ ...optional, ...TEXT }];
    case 'json':
      return [{ ...optional, ...TEXT, converted_type: json }];
    case 'list':
      return [
        { ...optional, converted_type: 'LIST', num_children: 1 },
        { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
        ...elementsOf({ name: 'element', type: type.of }, json),
      ];
  }
}

const UTC_MILLIS = { type: 'TIMESTAMP', isAdjustedToUTC: true, unit: 'MILLIS' } as const;

function schemaOf(columns: readonly Column[], json: 'UTF8' | 'JSON'): SchemaElement[] {
  return [{ name: 'root', num_children: columns.length }, ...columns.flatMap((column) => elementsOf(column, json))];
}

function stored(value: JsonValue, type: ColumnType): unknown {
  if (value === null) return null;
  switch (type.kind) {
    case 'boolean':
    case 'text':
      return value;
    case 'integer':
      return BigInt(String(value));
    case 'double':
      return Number(String(value));
    case 'decimal':
      return scaled(String(value), type.scale);
    case 'time':
      return BigInt(Date.parse(value as string));
    case 'mixed':
      return textOf(value);
    case 'json':
      return stringifyJson(value);
    case 'list':
      return (value as JsonValue[]).map((item) => stored(item, type.of));
  }
}

export default async function writeParquet({ columns, rows }: Table, path: string): Promise<void> {
  // The library would write a JSON column's values itself, and round their numbers. So it is handed text, and only
  // the footer says that the text is JSON.
  const file = new ParquetWriter({ writer: fileWriter(path), schema: schemaOf(columns, 'UTF8') });
  const mostRows = Math.min(GROUP.rows, Math.floor(GROUP.cells / columns.length));
  const newGroup = () => ({ count: 0, size: 0, columns: columns.map((each) => ({ ...each, data: [] as unknown[] })) });
  let group = newGroup();

  async function writeGroup(): Promise<void> {
    const columnData = group.columns.map(({ name, type, data }) => ({
      name,
      data,
      statistics: type.kind !== 'json',
      offsetIndex: false,
    }));
    await file.write({ columnData, rowGroupSize: mostRows });
    group = newGroup();
  }

  for await (const batch of rows()) {
    for (const { cells, size } of batch) {
      for (const [at, { type, data }] of group.columns.entries()) data.push(stored(cells[at] ?? null, type));
      group.size += size;
      if (++group.count === mostRows || group.size >= GROUP.size) await writeGroup();
    }
  }
  await writeGroup();
  file.schema = schemaOf(columns, 'JSON');
  await file.finish();
}
