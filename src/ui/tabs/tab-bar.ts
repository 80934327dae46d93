import { needsUser } from '../../model/counts.ts';
import { formatClock, plural } from '../format.ts';
import { listedSessions } from '../model/agents.ts';
import { nameOfProject } from '../model/projects.ts';
import type { View } from '../model/view.ts';
import { dotted, type Line, line, lineWidth, look, span, spread, tint } from '../paint/line.ts';
import type { Size } from '../paint/painter.ts';
import type { Widget } from '../page.ts';
import type { Navigation } from './navigation.ts';

interface TabLabel {
  name: string;
  active: boolean;
  isEmpty: boolean;
  hasNewFailure: boolean;
}

type Labelling = (tab: TabLabel, number: number) => Line;

const title = ({ name, active, isEmpty }: TabLabel, number: number): Line =>
  active
    ? [span(`${number} ${name}`, { fg: 'focus', bold: true, underline: true })]
    : isEmpty
      ? [look.faint(`${number} ${name}`)]
      : line(look.strong(`${number}`), ` ${name}`);
const flag = ({ hasNewFailure }: TabLabel): Line => line(hasNewFailure ? look.alarm('!') : ' ');

/** From the fullest to the tightest. The first that fits is used. */
const LABELLINGS: Labelling[] = [
  (tab, number) =>
    line(tab.active ? span('●', { fg: 'focus' }) : look.faint('○'), title(tab, number), flag(tab), ' '),
  (tab, number) => line(title(tab, number), flag(tab)),
  (tab, number) =>
    line(tab.active ? title(tab, number) : (tab.isEmpty ? look.faint : span)(`${number}`), flag(tab), ' '),
];

export class TabBar implements Widget {
  readonly id = 'tab bar';
  private labels: Line[] = [];

  constructor(private readonly navigation: Navigation) {}

  draw(view: View, { width }: Size): Line[] {
    const { all, current } = this.navigation;
    const tabs = all.map(({ tab, isEmpty, hasNewFailure }) => ({
      isEmpty: isEmpty(view),
      name: tab.name,
      active: tab === current.tab,
      hasNewFailure,
    }));
    for (const labelling of LABELLINGS) {
      this.labels = tabs.map((tab, index) => labelling(tab, index + 1));
      if (lineWidth(this.labels.flat()) < width) break;
    }
    const left = line(' ', this.labels);
    const clock = formatClock(view.nowMs).slice(0, 5);
    const sessions = look.dim(plural(listedSessions(view).length, 'session'));
    const inNeed = listedSessions(view).filter(({ session }) => needsUser(session)).length;
    const need =
      inNeed > 0 && span(`${inNeed} ${inNeed === 1 ? 'needs' : 'need'} you`, { fg: 'warn', bold: true });
    const scope = view.project !== null && look.warn(nameOfProject(view.project));
    const right = [
      dotted(look.strong('mishkan-watch'), scope, sessions, need, clock),
      dotted(scope, sessions, need, clock),
      dotted(scope, need, clock),
      dotted(need || scope),
      line(clock),
    ]
      .map((choice) => line(choice, ' '))
      .find((choice) => lineWidth(left) + lineWidth(choice) < width);
    return [tint(spread(left, right, width), 'surface')];
  }

  click(_view: View, x: number): void {
    let end = 1;
    const index = this.labels.findIndex((label) => x < (end += lineWidth(label)));
    if (index >= 0) this.navigation.go(index);
  }
}
