export { type AttachedClient, clientsOf } from './attached.ts';
export { attachCommand, TmuxClient } from './client.ts';
export { TMUX_DEADLINE_MS } from './command.ts';
export { TmuxLister } from './lister.ts';
export { clientsShowing, showMessage, writeToOuterTerminal } from './notifications.ts';
export type { ListedPane } from './panes.ts';
export type { PaneScreen } from './screens.ts';
export { findServers, parseTmuxVariable, type TmuxConfig } from './servers.ts';
