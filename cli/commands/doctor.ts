import type { Command } from 'commander';
import type { CommandContext } from '../context.js';
import { EXIT } from '../exit-codes.js';
import { diagnosisText } from '../print/diagnosis-text.js';
import { handledBy } from './support/declare.js';

async function doctor({ app, out }: CommandContext): Promise<number> {
  const diagnoses = await app.doctor();
  for (const diagnosis of diagnoses) await out.result(diagnosis, diagnosisText(diagnosis));
  return diagnoses.some(({ status }) => status === 'failed') ? EXIT.error : EXIT.complete;
}

export function declareDoctor(program: Command): void {
  program
    .command('doctor')
    .description('check that this machine, or with --aws the fetcher, can do the work')
    .action(handledBy(doctor));
}
