import { groupBy } from '../../model/collections.ts';
import type { AgentDefinition } from '../../model/schema/catalog.ts';
import { baseName } from '../format.ts';
import type { View } from './view.ts';

/** What agents, skills and saved workflows have in common. */
export type Definition = Omit<AgentDefinition, 'model' | 'tools'>;

const ORIGINS: Definition['origin'][] = ['mishkan', 'user', 'project', 'plugin'];

/** By origin, then by name. */
export const definitions = <T extends Definition>(view: View, record: Record<string, T>): T[] =>
  Object.values(record)
    .filter(({ origin, origin_name }) => origin !== 'project' || view.shows(origin_name))
    .sort((a, b) => ORIGINS.indexOf(a.origin) - ORIGINS.indexOf(b.origin) || (a.name < b.name ? -1 : 1));

/** `user`, `project shop`, `plugin review`. */
export const originOf = ({ origin, origin_name }: Definition): string =>
  origin_name ? `${origin} ${baseName(origin_name)}` : origin;

export const byOrigin = <T extends Definition>(items: T[]): [origin: string, items: T[]][] => [
  ...groupBy(items, originOf),
];
