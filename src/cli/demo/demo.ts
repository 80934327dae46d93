import { UserError } from '../errors.ts';
import { type Settings, settingsOf } from '../settings.ts';
import { DemoFolder } from './folder.ts';
import { Services } from './services.ts';
import { Stage } from './stage.ts';
import { playStory } from './story.ts';

/** Long enough for every kind of event, and ending at a moment when every story is in full swing. */
const HISTORY_MS = 507_000;
/** Quicker polls, so that the sparklines fill while someone watches. */
const POLL_SCALE = '0.2';

export interface Demo {
  /** Every root lies inside the demo's folder. */
  settings: Settings;
  /** Stops the team and removes its folder. An exit or a signal removes it too. */
  close(): void;
}

function makeFolder(): DemoFolder {
  try {
    return new DemoFolder();
  } catch (error) {
    throw new UserError(`the demo needs a temporary folder (set TMPDIR): ${(error as Error).message}`);
  }
}

/** Starts a scripted team of agents in a temporary home. It writes the files that real ones would. */
export async function startDemo(historyMs = HISTORY_MS): Promise<Demo> {
  const [folder, services] = [makeFolder(), new Services()];
  await services.start(folder);
  const stage = new Stage(historyMs);
  playStory({ stage, folder });
  const env = {
    HOME: folder.root,
    CLAUDE_CONFIG_DIR: folder.path('.claude'),
    MISHKAN_POLL_SCALE: POLL_SCALE,
  };
  return {
    settings: settingsOf({}, env),
    close() {
      stage.stop();
      services.stop();
      folder.dispose();
    },
  };
}
