import type { Commands } from '../program.ts';

/** In the order of the help. */
export const WATCH_COMMANDS: Commands = {
  ps: () => import('./ps.ts'),
  show: () => import('./show.ts'),
  log: () => import('./log.ts'),
  diff: () => import('./diff.ts'),
  summary: () => import('./summary.ts'),
  jump: () => import('./jump.ts'),
  wait: () => import('./wait.ts'),
  notify: () => import('./notify.ts'),
  dashboard: () => import('./dashboard.ts'),
  snapshot: () => import('./snapshot.ts'),
  tail: () => import('./tail.ts'),
  usage: () => import('./usage.ts'),
  sessions: () => import('./sessions.ts'),
  list: () => import('./list.ts'),
  screen: () => import('./screen.ts'),
  doctor: () => import('./doctor.ts'),
};

export const DAEMON_COMMANDS: Commands = {
  start: () => import('./start.ts'),
  stop: () => import('./stop.ts'),
  status: () => import('./status.ts'),
  restart: () => import('./restart.ts'),
  relay: () => import('./relay.ts'),
  hooks: () => import('./hooks.ts'),
  'install-service': () => import('./install-service.ts'),
};
