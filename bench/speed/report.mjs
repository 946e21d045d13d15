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
