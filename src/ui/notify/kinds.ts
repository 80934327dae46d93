import type { Attention, Session } from '../../model/schema/session.ts';

type Test = (kind: Attention['kind'], session: Session) => boolean;

const is =
  (...kinds: Attention['kind'][]): Test =>
  (kind) =>
    kinds.includes(kind);

/** The words that `--on` takes. The first four are those by which `summary` counts. */
const KINDS = {
  waiting: is('permission', 'question', 'plan', 'dialog'),
  asks: (kind, { outcome }) => kind === 'done' && outcome.asks,
  failed: is('failed', 'died'),
  done: is('done'),
  permission: is('permission'),
  question: is('question'),
  plan: is('plan'),
  dialog: is('dialog'),
  died: is('died'),
  all: () => true,
} satisfies Record<string, Test>;

export type Kind = keyof typeof KINDS;
export const KIND_NAMES = Object.keys(KINDS) as Kind[];

export const isOfKinds = (kinds: Kind[], { kind, session }: { kind: Attention['kind']; session: Session }) =>
  kinds.some((name) => KINDS[name](kind, session));
