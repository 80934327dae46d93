import { FolderLister } from '../../tail/folder-lister.ts';
import { rootsOfEachClient } from '../config.ts';
import { otherAgentsFinder } from '../other-agents/finder.ts';
import { busFinder, loadFinders } from '../providers.ts';
import { SessionTracker } from '../sessions/tracker.ts';
import { sourceActor } from '../source.ts';

export default sourceActor(async (context) => {
  const { config } = context;
  const lister = new FolderLister();
  const logDirs = new Set(rootsOfEachClient(config.roots).map(({ log_dir }) => log_dir));
  const busFinders = [...logDirs].map((folder) => busFinder(folder, lister));
  const finders = [...busFinders, ...(await loadFinders(config, lister))];
  if (config.tmux) finders.push(otherAgentsFinder(config));
  const tracker = new SessionTracker(context, finders, lister);
  // The other sources start after this one, so that they do not delay the first screen.
  await tracker.findLive();
  const scanned = tracker.findAll();
  return ({ refresh, watches, titles }) => {
    tracker.lookout.noteDoubts(watches.filter(({ patterns }) => !patterns));
    return scanned.then(() => tracker.noteTitles(titles)).then(() => (refresh ? tracker.scan() : undefined));
  };
});
