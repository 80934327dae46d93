import type { Connection } from '../../protocol/connection.ts';
import type { Session } from '../../model/schema/session.ts';
import { ShowReport } from '../../model/schema/show-report.ts';
import type { Fetched } from '../../ui/detail/cache.ts';
import { sessionPage } from '../../ui/detail/page.ts';
import { mainOf } from '../../ui/model/agents.ts';
import { askAbout } from '../daemon/ask-about.ts';
import { type Command, printJson } from '../program.ts';
import type { Settings } from '../settings.ts';
import { lineText } from '../../ui/paint/line.ts';
import { UserError } from '../errors.ts';

type Shown = Fetched & { id: string; session: Session; label: string | null };

async function explain(connection: Connection, id: string, session: Session): Promise<Shown> {
  const fetched = await connection.request({ op: 'detail', session: id }).then(
    (detail): Fetched => ({ detail, problem: null }),
    // What was last known of a stale session is still worth showing.
    (error: Error) => (session.stale ? { detail: null, problem: error.message } : Promise.reject(error)),
  );
  // The rest is worth showing without it.
  const label =
    session.title === null ? await connection.request({ op: 'label', session: id }).catch(() => null) : null;
  return { id, session, ...fetched, label: label?.text ?? null };
}

async function show(settings: Settings, wanted: string, json: boolean): Promise<void> {
  const { id, session, detail, problem, label } = await askAbout(settings, wanted, explain);
  if (json && problem) throw new UserError(problem);
  if (json && detail)
    return printJson(
      ShowReport.parse({ ...session, ...detail, label, resume: detail.resume ?? session.resume }),
    );
  // In a pipe nothing is wrapped, so that a command can be searched for and copied.
  const width = process.stdout.isTTY ? process.stdout.columns || 80 : Infinity;
  const lines = sessionPage(
    mainOf({ id, session }),
    { detail, problem },
    { width, nowMs: Date.now(), printed: true, label },
  );
  console.log('%s', lines.map((spans) => lineText(spans).trimEnd()).join('\n'));
}

export function register(program: Command): void {
  program
    .command('show')
    .description('explain one session: what it asks or runs, its last reply, its tasks and its changes')
    .argument('<id>', "a session's id, a unique prefix of it, or its title")
    .option('--json', 'print JSON')
    .examples('mishkan-watch show 3f2a', 'mishkan-watch show 3f2a --json | jq -r .last_reply.text')
    .run((settings, id: string, { json = false }: { json?: boolean }) => show(settings, id, json));
}
