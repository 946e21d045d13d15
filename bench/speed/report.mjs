const figure = (value) => value.toLocaleString('en', { maximumFractionDigits: value < 10 ? 2 : value < 100 ? 1 : 0 });

export function printHeading(title, unit) {
  console.log(
    `\n${title}\n${''.padEnd(24)}${[unit, 'seconds', 'CPU s', 'peak MB'].map((name) => name.padStart(10)).join('')}`,
  );
}

export function printResult(who, count, { seconds, cpu, megabytes }) {
  const cells = [count ? figure(count / seconds) : '', ...[seconds, cpu, megabytes].map(figure)];
  console.log(`  ${who.padEnd(22)}${cells.map((cell) => cell.padStart(10)).join('')}`);
}

export function printRatio(what, value) {
  console.log(`  ${what}: ${figure(value)}`);
}

/** A figure beside its goal, which is `{ atLeast }` or `{ under }`. */
export function printGoal(what, value, { atLeast, under }) {
  const [goal, isMet] =
    under === undefined ? [`at least ${figure(atLeast)}`, value >= atLeast] : [`under ${figure(under)}`, value < under];
  console.log(`  ${what}: ${figure(value)} (the goal is ${goal}: ${isMet ? 'met' : 'missed'})`);
}

export function printMemoryGoal(...results) {
  printGoal("Weir's peak MB", Math.max(...results.map(({ megabytes }) => megabytes)), { under: 300 });
}
