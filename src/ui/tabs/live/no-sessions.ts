import { periodOf, plural } from '../../format.ts';
import type { View } from '../../model/view.ts';

/** Why no session shows, and where they were looked for. */
export function noSessionsText({ state, sessions, project }: View): string[] {
  const ended = sessions.length;
  if (state.catching_up && ended === 0) return ["Reading your agents' files…"];
  const period = periodOf(state.since);
  const found =
    ended > 0
      ? `No session is running. The Agents tab has ${plural(ended, 'ended session')} (${period}).`
      : `No session found (${period}).`;
  const advice =
    project === null
      ? 'Start one of these agents in any folder, and it appears here.'
      : `Only ${project} is shown; p shows all.`;
  const places = [
    ...state.products,
    { name: 'Hooks', folder: state.roots.log_dir, variable: 'MISHKAN_LOG_DIR' },
  ];
  const nameCells = Math.max(...places.map(({ name }) => name.length));
  return [
    found,
    advice,
    '',
    'Looked in these folders, each of which its variable moves:',
    ...places.map(({ name, folder, variable }) => `  ${name.padEnd(nameCells)}  ${folder}  (${variable})`),
    '--since 7d reaches further back, and --demo shows a made-up team.',
  ];
}
