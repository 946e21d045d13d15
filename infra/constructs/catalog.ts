import { Stack } from 'aws-cdk-lib';
import { CfnDatabase, CfnTable } from 'aws-cdk-lib/aws-glue';
import { Construct } from 'constructs';
import type { ConfigOutline, SourceOutline } from '../../shared/config/config.js';
import { stackName } from '../../shared/config/stack-name.js';
import { folder } from '../../shared/store/layout.js';
import {
  athenaName,
  LATEST_COLUMNS,
  latestSql,
  type Projection,
  projectionOf,
  refuseSharedTables,
  tableNames,
} from './athena.js';
import type { Storage } from './storage.js';

/** The field separator is the byte 1, which JSON never holds raw, so a whole line is read as one column. */
const WHOLE_LINES = {
  columns: [{ name: 'record', type: 'string', comment: 'The row as JSON, with its _weir' }],
  inputFormat: 'org.apache.hadoop.mapred.TextInputFormat',
  outputFormat: 'org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat',
  serdeInfo: { serializationLibrary: 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe' },
};

function projectionParameters(location: string, projection: Projection): Record<string, string> {
  const columns = Object.entries(projection);
  const properties = columns.flatMap(([column, own]) =>
    Object.entries(own).map(([name, value]) => [`projection.${column}.${name}`, value]),
  );
  return {
    'projection.enabled': 'true',
    ...Object.fromEntries(properties),
    'storage.location.template': location + columns.map(([column]) => `${column}=\${${column}}/`).join(''),
  };
}

/** A Glue database with two tables and a view for each source. It holds no data, and goes with the stack. */
export class Catalog extends Construct {
  readonly databaseName: string;
  private readonly database: CfnDatabase;

  constructor(scope: Construct, id: string, { outline, storage }: { outline: ConfigOutline; storage: Storage }) {
    super(scope, id);
    refuseSharedTables(Object.keys(outline.sources));
    this.databaseName = athenaName(stackName(outline));
    this.database = new CfnDatabase(this, 'Database', {
      catalogId: Stack.of(this).account,
      databaseInput: { name: this.databaseName, description: `The sources of ${outline.name}` },
    });
    for (const source of Object.values(outline.sources)) {
      this.addShards(source, `s3://${storage.bucket.bucketName}/${storage.prefix}${folder(source.name, 'data')}`);
      this.addLatest(source.name);
    }
  }

  private addShards({ name, shards }: SourceOutline, location: string): void {
    const projection = projectionOf(shards.by);
    const external = { tableType: 'EXTERNAL_TABLE', storageDescriptor: { ...WHOLE_LINES, location } };
    this.addTable({
      ...external,
      name: tableNames(name).partitioned,
      description: `The rows of ${name}, by folder`,
      partitionKeys: Object.entries(projection).map(([column, { type }]) => ({
        name: column,
        type: type === 'integer' ? 'int' : 'string',
      })),
      parameters: { EXTERNAL: 'TRUE', ...projectionParameters(location, projection) },
    });
    this.addTable({
      ...external,
      name: tableNames(name).all,
      description: `Every row of ${name}, in whatever folder`,
      parameters: { EXTERNAL: 'TRUE' },
    });
  }

  private addLatest(source: string): void {
    const view = {
      originalSql: latestSql(this.databaseName, source),
      catalog: 'awsdatacatalog',
      schema: this.databaseName,
      columns: LATEST_COLUMNS,
    };
    this.addTable({
      name: tableNames(source).latest,
      description: `The newest row of each live key of ${source}`,
      tableType: 'VIRTUAL_VIEW',
      parameters: { presto_view: 'true', comment: 'Presto View' },
      viewOriginalText: `/* Presto View: ${Buffer.from(JSON.stringify(view)).toString('base64')} */`,
      viewExpandedText: '/* Presto View */',
      partitionKeys: [],
      storageDescriptor: {
        columns: LATEST_COLUMNS.map(({ name, type }) => ({ name, type: type === 'varchar' ? 'string' : type })),
        serdeInfo: {},
      },
    });
  }

  private addTable(tableInput: CfnTable.TableInputProperty & { name: string }): void {
    const catalogId = Stack.of(this).account;
    new CfnTable(this, `Table-${tableInput.name}`, { catalogId, databaseName: this.database.ref, tableInput });
  }
}
