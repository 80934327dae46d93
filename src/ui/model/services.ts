import type { CogneeStore, Graph, McpServer, Worktree } from '../../model/schema/polled.ts';
import { baseName } from '../format.ts';
import { perView, type View } from './view.ts';

export type Keyed<T> = T & { key: string };

export const keyed = <T>(record: Record<string, T>): Keyed<T>[] =>
  Object.entries(record).map(([key, value]) => ({ key, ...value }));

export type Service = McpServer | CogneeStore;

const servicesOf = <T extends Service>(view: View, record: Record<string, T>): Keyed<T>[] =>
  keyed(record)
    .filter(({ project }) => project === null || view.shows(project))
    .sort((a, b) => (`${a.name} ${a.key}` < `${b.name} ${b.key}` ? -1 : 1));

export const mcpServers = perView((view) => servicesOf(view, view.state.mcp_servers));

export const cogneeStores = perView((view) => servicesOf(view, view.state.cognee));

export const graphs = perView((view): Keyed<Graph>[] =>
  keyed(view.state.graphify).filter(({ key }) => view.shows(key)),
);

/** The worktrees made with `git worktree add`. A repository's main one is left out. */
export const linkedWorktrees = perView((view): Keyed<Worktree>[] =>
  keyed(view.state.worktrees).filter(({ key, repository }) => key !== repository && view.shows(repository)),
);

/** A service's name, with its project if another has the same name. */
export const distinctName = (service: Service, among: Service[]): string =>
  service.project !== null && among.some((other) => other !== service && other.name === service.name)
    ? `${service.name}@${baseName(service.project)}`
    : service.name;
