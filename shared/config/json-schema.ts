// The config as editors see it: schemas/config.json is written from this. It must pass every valid YAML or JSON config,
// so it knows keys and kinds of value, and leaves the rest to `weir check`.
import * as z from 'zod';
import { mapValues } from '../base/collections.js';
import { commonOptions } from './common.js';
import { head } from './draft.js';
import { SCHEMAS } from './source-config.js';

type Schema = z.core.JSONSchema.BaseSchema;
type Keys = Record<string, Schema>;

const ref = (name: string): Schema => ({ $ref: `#/definitions/${name}` });
const keysOf = (schema: Schema): Keys => (schema.properties ?? {}) as Keys;
const mapping = (properties: Keys): Schema => ({ type: 'object', properties, additionalProperties: false });

/** Makes one flat union, with the description and default at the top level, where editors look for them. */
function or({ description, default: fallback, ...schema }: Schema, other: Schema): Schema {
  return { description, default: fallback, anyOf: [...(schema.anyOf ?? [schema]), other] };
}

const orNull = (schema: Schema): Schema => or(schema, ref('nullOrVariable'));

/** Any key may be left to `defaults` or take one away with `null`, or be a variable, and any text may be a reference. */
function asWritten({ required: _required, oneOf, ...schema }: Schema): Schema {
  const { anyOf = oneOf, properties, items, additionalProperties: values } = schema;
  if (anyOf) schema.anyOf = anyOf.map(asWritten).flatMap((choice): Schema[] => choice.anyOf ?? [choice]);
  if (items) schema.items = asWritten(items as Schema);
  if (properties) schema.properties = mapValues(keysOf(schema), (key) => orNull(asWritten(key)));
  if (typeof values === 'object' && Object.keys(values).length > 0) {
    schema.additionalProperties = orNull(asWritten(values));
  }
  return schema.enum ? or(schema, ref('reference')) : schema;
}

export function configJsonSchema(): Schema {
  const { definitions, ...whole } = z.toJSONSchema(z.object({ head, ...SCHEMAS }), {
    io: 'input',
    target: 'draft-7',
    unrepresentable: 'any',
  });
  const { head: top = {}, ...types } = keysOf(whole);
  const shared: Keys = {};
  const anyType = new Map<string, Schema[]>();
  const sources = mapValues(types, (source, type) => {
    // Hooks are functions, which only a script can hold.
    const { hooks: _hooks, ...keys } = keysOf(asWritten(source));
    return mapping(
      mapValues(keys, (schema, key) => {
        if (key in commonOptions) shared[key] = schema;
        else anyType.set(key, [...(anyType.get(key) ?? []), ref(`${type}/properties/${key}`)]);
        return key in commonOptions ? ref(key) : schema;
      }),
    );
  });
  const defaults = mapping({
    ...mapValues(shared, (_, key) => ref(key)),
    ...Object.fromEntries([...anyType].map(([key, anyOf]) => [key, { anyOf }])),
  });
  const source: Schema = { anyOf: Object.keys(sources).map(ref) };
  const { profiles: _profiles, ...topKeys } = keysOf(asWritten(top));
  const profile = mapping({
    ...mapValues(topKeys, (_, key): Schema => ({ $ref: `#/properties/${key}` })),
    sources: orNull({ type: 'object', additionalProperties: orNull(source) }),
  });
  return {
    $schema: whole.$schema,
    title: 'Weir config',
    ...mapping({
      $schema: { type: 'string' },
      ...topKeys,
      profiles: orNull({ type: 'object', additionalProperties: orNull(profile) }),
      defaults: orNull(defaults),
      sources: { type: 'object', minProperties: 1, additionalProperties: source },
    }),
    patternProperties: { '^x-': {} },
    required: ['sources'],
    definitions: {
      ...sources,
      ...shared,
      ...mapValues(definitions as Keys, asWritten),
      reference: { type: 'string', pattern: '\\$\\{(env|ssm|secret|var):' },
      nullOrVariable: { type: ['null', 'string'], pattern: '^\\$\\{var:[\\w-]+\\}$' },
    },
  };
}
