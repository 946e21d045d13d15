import type { Config } from '../../config/config.js';
import { chooseDestinations } from '../../config/destinations.js';
import { driverOf } from '../../deliver/load/registry.js';
import type { Project } from './project.js';

/** Reads the secrets of these sources and of the destinations that take them, and checks that each can be loaded here. */
export async function resolveForWork(project: Project, sources?: readonly string[]): Promise<Config> {
  const config = await project.resolve(sources, chooseDestinations(project.outline.destinations, [], sources));
  for (const destination of Object.values(config.destinations)) await (await driverOf(destination)).checkInstalled?.();
  return config;
}
