// A JSONPath filter (RFC 9535), such as `@.total > 0`, as a test of one record. The library parses and runs it. Only its
// comparisons are replaced, since they would round a long number, and would never compare a CSV cell with a number.
import { JSONPathNodeList, type JSONPathQuery, type JSONValue, jsonpath } from 'json-p3';
import { compareNumber } from 'lossless-json';
import { ExactNumber, type JsonObject } from './json.js';
import { compileQuery } from './path.js';

const { compare, FilterQuery, FunctionExtension, InfixExpression, LogicalExpression, NumberLiteral, PrefixExpression } =
  jsonpath.expressions;
const { FilterSelector } = jsonpath.selectors;

type Expression = jsonpath.expressions.FilterExpression;

const DECIMAL = /^-?\d+(?:\.\d+)?(?:[eE][+-]?\d{1,9})?$/;

function operand(expression: Expression, context: jsonpath.FilterContext): unknown {
  if (expression instanceof NumberLiteral) return new ExactNumber(expression.token.value);
  const value = expression.evaluate(context);
  return value instanceof JSONPathNodeList && value.nodes.length === 1 ? value.nodes[0]?.value : value;
}

function digitsOf(value: unknown): string | undefined {
  if (typeof value === 'number' || value instanceof ExactNumber) return String(value);
  return typeof value === 'string' && DECIMAL.test(value) ? value : undefined;
}

/** Two texts are compared as text. A text that spells a number is compared with a number as that number. */
function compareExactly(left: unknown, operator: string, right: unknown): boolean {
  const [a, b] = typeof left === 'string' && typeof right === 'string' ? [] : [digitsOf(left), digitsOf(right)];
  return a === undefined || b === undefined
    ? compare(left, operator, right)
    : compare(compareNumber(a, b), operator, 0);
}

function filtersIn({ segments }: JSONPathQuery): Expression[] {
  const selectors = segments.flatMap((segment) => segment.selectors);
  return selectors.flatMap((selector) => (selector instanceof FilterSelector ? selector.expression : []));
}

function partsOf(expression: Expression): Expression[] {
  if (expression instanceof LogicalExpression) return [expression.expression];
  if (expression instanceof PrefixExpression) return [expression.right];
  if (expression instanceof InfixExpression) return [expression.left, expression.right];
  if (expression instanceof FunctionExtension) return expression.args;
  return expression instanceof FilterQuery ? filtersIn(expression.path) : [];
}

function makeComparisonsExact(expression: Expression): void {
  partsOf(expression).forEach(makeComparisonsExact);
  if (!(expression instanceof InfixExpression) || expression.logical) return;
  const { left, operator, right } = expression;
  expression.evaluate = (context) => compareExactly(operand(left, context), operator, operand(right, context));
}

/** `@` and `$` both stand for the record. Throws an error that says what is wrong with a bad filter. */
export function compileFilter(text: string): (record: JsonObject) => boolean {
  const query = compileQuery(`$[?${text}]`);
  const [filter] = filtersIn(query);
  if (!filter || query.segments.length > 1 || query.segments[0]?.selectors.length !== 1)
    throw new Error('it must be one test; join several with && or ||');
  makeComparisonsExact(filter);
  return (record) => {
    const value = record as JSONValue;
    return filter.evaluate({ environment: query.environment, currentValue: value, rootValue: value }) === true;
  };
}
