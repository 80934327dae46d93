import type { Terminal } from '../model/schema/terminal.ts';
import { LiveViewFollower } from './agent-tty/follower.ts';
import { terminalFolder } from './agent-tty/layout.ts';
import { EventLogTailSource } from './agent-tty/tail-source.ts';
import type { Publish, TerminalAddress, TerminalFollower } from './kind.ts';
import type { Renderer } from './renderers/renderer.ts';
import { PaneFollower } from './tmux/follower.ts';

type CreateFollower = (terminal: TerminalAddress, renderer: Renderer, publish: Publish) => TerminalFollower;

const FOLLOWERS: Record<Terminal['kind'], CreateFollower> = {
  'agent-tty': ({ home, id }, renderer, publish) =>
    new LiveViewFollower(new EventLogTailSource(terminalFolder(home, id)), renderer, publish),
  tmux: (pane, renderer, publish) => new PaneFollower(pane, renderer, publish),
};

export const followerOf: CreateFollower = (terminal, renderer, publish) =>
  FOLLOWERS[terminal.kind](terminal, renderer, publish);
