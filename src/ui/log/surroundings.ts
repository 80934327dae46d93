// What stands around a conversation's text: its heading, the prompt that has scrolled away, and what it does now.
import { plainText } from '../../formats/text.ts';
import { pathOn } from '../format.ts';
import { titleOrLabel } from '../model/agents.ts';
import { nameOfProject } from '../model/projects.ts';
import type { View } from '../model/view.ts';
import type { AppApi, Widget } from '../page.ts';
import type { Heading } from '../paint/borders.ts';
import { dotted, type Line, line, look, shorten } from '../paint/line.ts';
import { stateCell } from '../tabs/live/columns.ts';
import { leftBehind } from '../tabs/live/left-behind.ts';
import { nowText } from '../tabs/live/now.ts';
import { clip, label } from '../text.ts';
import { agentSymbol, SYMBOL } from '../widgets/symbols.ts';
import type { LogTarget } from './pages.ts';
import type { Reader } from './reader.ts';

/** A turn's prompt is among its first entries. */
const PROMPT_WITHIN_ENTRIES = 10;
const MAX_PROMPT_CHARS = 400;

/** Whose conversation it is. */
export interface Subject {
  session: string;
  agent: string | null;
  /** The session's title, and then each subagent on the way to this one. */
  names: string[];
  project: string | null;
}

export const LOG_LEGEND: [Line, string][] = [
  [[look.key('❯')], 'A prompt'],
  [[look.dim('▸')], 'A run of calls, folded'],
  [[look.workflow('↳')], 'A subagent'],
  [[SYMBOL.running], 'A call under way'],
  [[SYMBOL.failed], 'Failed'],
  [[SYMBOL.stopped], 'Denied or interrupted'],
  [[SYMBOL.stale], 'A request that was tried again'],
  [[look.info('⇣')], 'Its context was compacted'],
  [[look.warn('↶')], 'Turns were taken back'],
  [[SYMBOL.unknown], 'Not known'],
];

export function headingOf(view: View, subject: Subject, reader: Reader, isSearching: boolean): Heading {
  const { about, problem } = reader.pages;
  const { isFollowing } = reader.viewport;
  const turn = isFollowing ? about?.turn_count : reader.topTurn?.number;
  const { status = 'ended', host, stale } = view.state.sessions[subject.session] ?? {};
  const project = subject.project && nameOfProject(pathOn(host, subject.project));
  // A session may get its title while it is being read.
  const names = subject.names.with(0, titleOrLabel(view, subject.session) ?? subject.names[0] ?? '');
  // Each name gets its share, so that the last, which is the one on show, is never cut off.
  const cells = Math.max(8, Math.floor((view.size.width * 0.6) / names.length));
  return {
    title: names.map((name) => clip(label(name), cells)).join(' › '),
    badge: about && problem ? look.error(problem) : project && look.dim(project),
    note: dotted(
      stale && look.warn('⟳ stale'),
      isSearching && look.warn('⟳ searching'),
      about?.is_counted === false && look.warn('⟳ counting turns'),
      !!about?.problems.length && look.warn('costs may be low'),
      !!turn && look.dim(`turn ${turn}/${about?.turn_count}`),
      status !== 'ended' && (isFollowing ? look.dim('↓ auto') : look.warn('paused')),
    ),
  };
}

/** The session's row of Live, as far as the conversation does not say it. */
export const nowWidget = ({ session: id, agent: agentId }: Subject): Widget => ({
  id: 'now',
  draw(view, { width }) {
    const session = view.state.sessions[id];
    if (!session) return [];
    const agent = session.agents[agentId ?? ''] ?? null;
    const row = { id, session, agentId: agent && agentId, agent };
    const now = nowText(row, view, () => null);
    const text = agent ? line(agentSymbol(row), now) : dotted(stateCell(row), now, ...leftBehind(session));
    return [line(' ', shorten(text, width - 2))];
  },
});

/** A turn can be thousands of rows long. Its prompt stays in view, and is fetched if it is not loaded. */
export class TurnPrompts {
  private last: { turnFrom: string; text: string | null } | null = null;

  constructor(
    private readonly app: AppApi,
    private readonly target: LogTarget,
  ) {}

  /** The prompt of the top row's turn, unless that begins on screen. */
  lineAbove(reader: Reader): Line | null {
    const turn = reader.topTurn;
    const [top] = reader.shown;
    if (!turn || !top) return null;
    const isLoaded = turn.from >= (reader.pages.about?.earlier ?? '');
    const prompt = reader.pages.entries.find(({ kind, cursor }) => kind === 'prompt' && cursor >= turn.from);
    if (
      isLoaded &&
      (!prompt || prompt.cursor > top.block.key || (prompt.cursor === top.block.key && top.row === 0))
    )
      return null;
    const text = isLoaded ? prompt?.kind === 'prompt' && prompt.text : this.fetched(turn.from);
    return text ? line(look.key('❯ '), look.dim(plainText(text.slice(0, MAX_PROMPT_CHARS)))) : null;
  }

  private fetched(turnFrom: string): string | null {
    if (this.last?.turnFrom === turnFrom) return this.last.text;
    const asked = (this.last = { turnFrom, text: null as string | null });
    const query = { ...this.target, from: turnFrom, limit: PROMPT_WITHIN_ENTRIES };
    this.app.replica.connection?.request({ op: 'log', ...query }).then(
      ({ entries }) => {
        asked.text = entries.find((entry) => entry.kind === 'prompt')?.text ?? null;
        this.app.repaint();
      },
      // The conversation itself tells of a failure.
      () => {},
    );
    return null;
  }
}
