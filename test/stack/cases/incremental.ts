import { growingOrders } from '../../support/growing-orders.js';
import type { StackCase } from '../support/stack-case.js';

export default {
  title: 'a scheduled incremental run fetches only new rows',
  // It allows each run the time that one takes on an idle stack.
  alone: true,
  async prepare(serve) {
    const orders = growingOrders();
    const origin = await serve(orders.handle);
    return {
      sources: { growing: orders.source(origin.url) },
      check: (stack) =>
        orders.check({
          fire: (time) => stack.fireSchedule('growing', time),
          runs: () => stack.json(['runs', 'growing', '--aws']),
          changes: async () => (await stack.rows('growing')).map(({ _weir }) => `${_weir.op} ${_weir.key}`),
        }),
    };
  },
} satisfies StackCase;
