import { describe } from 'vitest';
import { systemRandom } from '../../../shared/store/ports/clock.js';
import { storeContract } from '../../store/backends/contract/store.js';
import { memoryBlobs } from './blobs.js';
import { type Line, memoryPorts } from './ports.js';
import { memoryQueue } from './queue.js';
import { memoryTable } from './table.js';

describe("the simulation's ports", () => {
  storeContract(async () => {
    let time = 0;
    const now = () => time;
    const sleep = async (ms: number) => {
      time += ms;
    };
    const memory = {
      table: memoryTable({ now, indexLag: () => 0 }),
      blobs: memoryBlobs(),
      queue: memoryQueue({ now }),
      deadLetters: memoryQueue({ now }),
      pageSize: 3,
    };
    const line: Line = async (_verb, _subject, items, effect) => items.map((item) => effect(item));
    return memoryPorts(memory, line, { now, sleep }, systemRandom());
  });
});
