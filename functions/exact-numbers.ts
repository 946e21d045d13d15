import { mapValues } from '../shared/base/collections.js';
import { ExactNumber } from '../shared/base/records/json.js';
import { isMapping } from '../shared/base/tree.js';

/** A YAML or JSON config is deployed as JSON, in which each `ExactNumber` has become a mapping. This turns them back. */
export function withExactNumbers(node: unknown): unknown {
  if (Array.isArray(node)) return node.map(withExactNumbers);
  if (!isMapping(node)) return node;
  return node.isLosslessNumber === true ? new ExactNumber(String(node.value)) : mapValues(node, withExactNumbers);
}
