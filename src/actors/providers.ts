import { basename, dirname } from 'node:path';
import { busRoleOf } from '../formats/bus/layout.ts';
import { plainText } from '../formats/text.ts';
import type { Product } from '../model/schema/harness.ts';
import { PROVIDERS } from '../providers/index.ts';
import { clientsOfRoot } from '../providers/own-clients.ts';
import type { Contents, Paths, Provider, SessionFinder, Store } from '../providers/provider.ts';
import type { Setup } from '../providers/setup.ts';
import type { FileRole } from '../model/files.ts';
import { type FolderLister, sessionFile } from '../tail/folder-lister.ts';
import { stampOf } from '../tail/stamp.ts';
import type { Config } from './config.ts';

// The parts of every provider, loaded for the thread that asks. The bus is found and read in the same way.

/** Every root of every provider. */
export const rootsOf = ({ paths, skipsDatabases }: Config): [Provider, Paths][] =>
  PROVIDERS.flatMap((provider) => {
    if (skipsDatabases && provider.queries) return [];
    const located = paths[provider.id] as Paths;
    return (provider.eachRoot?.(located) ?? [located]).map((each): [Provider, Paths] => [provider, each]);
  });

export const productsOf = (config: Config): Product[] =>
  rootsOf(config).map(([{ name, variable }, paths]) => ({
    name,
    folder: paths.projects ?? paths.root,
    variable,
  }));

/**
 * Each root has a login, and so a quota, of its own. That of a product's first root goes by the product's id, and gets
 * no name here. A further one's is `ID:FOLDER`, with the whole path if the folder's name is not enough.
 */
export function accountOf(config: Config, provider: string, root: string): string | undefined {
  const others = rootsOf(config)
    .flatMap(([{ id }, paths]) => (id === provider ? paths.root : []))
    .slice(1);
  if (!others.includes(root)) return undefined;
  const isAmbiguous = others.some((other) => other !== root && basename(other) === basename(root));
  return plainText(`${provider}:${isAmbiguous ? root : basename(root)}`);
}

async function finderOf(provider: Provider, paths: Paths, lister: FolderLister): Promise<SessionFinder> {
  const finder = await provider.finder(paths, lister);
  if (finder.processes) finder.processes.isOwn = clientsOfRoot(provider, paths.root);
  return finder;
}

export const loadFinders = (config: Config, lister: FolderLister): Promise<SessionFinder[]> =>
  Promise.all(
    rootsOf(config).map(async ([provider, paths]) =>
      Object.assign(await finderOf(provider, paths, lister), {
        account: accountOf(config, provider.id, paths.root),
      }),
    ),
  );

/** Finders that are ready to list, for a command that looks once: of every provider that has files, or `only` of one. */
export async function findersOf(
  config: Config,
  lister: FolderLister,
  only?: string,
): Promise<SessionFinder[]> {
  const present = rootsOf(config).filter(
    ([{ id }, paths]) => id === (only ?? id) && Object.values(paths).some((path) => stampOf(path) !== null),
  );
  if (present.some(([{ queries }]) => queries)) (await import('./sqlite.ts')).serveSqlite();
  const finders = await Promise.all(present.map(([provider, paths]) => finderOf(provider, paths, lister)));
  await Promise.all(finders.map((finder) => finder.refresh?.()));
  return finders;
}

export const setupsOf = (config: Config): Promise<Setup[]> =>
  Promise.all(rootsOf(config).flatMap(([provider, paths]) => provider.setup?.(paths) ?? []));

export async function storeOf({ provider, kind }: FileRole): Promise<Store> {
  if (kind === 'bus') return (await import('../formats/bus/line.ts')).busLog;
  const load = PROVIDERS.find(({ id }) => id === provider)?.stores[kind];
  if (!load) throw new Error(`${provider} found a file of the kind ${kind}, but has no store for it`);
  return load();
}

export function busFinder(logDir: string, lister: FolderLister): SessionFinder {
  const contentsAt = (path: string): Contents => ({
    files: sessionFile(path, busRoleOf(basename(path))),
    folders: [],
  });
  const locate: SessionFinder['locate'] = (place) => {
    const role = dirname(place) === logDir && busRoleOf(basename(place));
    return role ? { session: role.session, place } : null;
  };
  const list: SessionFinder['list'] = () =>
    lister
      .list(logDir)
      .flatMap(({ name }) => locate(`${logDir}/${name}`) ?? [])
      .map((location) => ({ ...location, ...contentsAt(location.place) }));
  return { folders: [logDir], holdsSessions: (folder) => folder === logDir, contentsAt, locate, list };
}
