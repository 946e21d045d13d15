// The kinds of destination. A new one is a file in `drivers/`, a line here, and its keys in `config/destinations.ts`.
import type { DestinationConfig } from '../../config/destinations.js';
import type { Driver } from './database.js';

type Drivers = { [Config in DestinationConfig as Config['type']]: () => Promise<{ driver: Driver<Config> }> };

const DRIVERS: Drivers = {
  postgres: () => import('./drivers/postgres.js'),
  duckdb: () => import('./drivers/duckdb.js'),
};

export async function driverOf({ type }: Pick<DestinationConfig, 'type'>): Promise<Driver<DestinationConfig>> {
  return (await DRIVERS[type]()).driver;
}
