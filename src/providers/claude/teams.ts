import { list, object, parseObject, string, time, amount } from '../../formats/json.ts';
import { identifier, pathText } from '../../formats/text.ts';
import type { SessionFile } from '../../model/files.ts';
import { findInHead } from '../../tail/excerpts.ts';
import { type FolderLister, sessionFile } from '../../tail/folder-lister.ts';
import { loadFile } from '../../tail/load.ts';
import type { ProcessTable } from '../../os/processes.ts';
import { pidExists } from '../../os/system.ts';
import type { Stated } from '../../status/evidence.ts';
import type { Look } from '../provider.ts';
import { type ClaudePaths, projectFolderOf, role } from './layout.ts';
import type { RegistryEntry } from './registry-entry.ts';

const MAX_CONFIG_BYTES = 2 ** 20;
const HEAD_BYTES = 256 * 1024;
const CLOCK_SLACK_MS = 5000;

/** `NAME@TEAM` for a teammate's transcript, '' for any other, and null while it has no record to tell by. */
const teammateOf = (path: string): string | null =>
  findInHead(path, HEAD_BYTES, ({ type, agentName, teamName }) => {
    if (type !== 'user') return null;
    return teamName ? `${identifier(agentName)}@${identifier(teamName)}` : '';
  });

const RESTING: Stated = { status: 'idle', sinceMs: null, waitingFor: null, waitKind: null };

const pidOf = ({ all }: ProcessTable, teammate: string): number | undefined =>
  all.find(({ argv }) => argv.some((word, at) => word === teammate && argv[at - 1] === '--agent-id'))?.pid;

/** A teammate in a tmux pane of its own has no registry entry, so its team's file stands in for one. */
export class Teams {
  private teammateByPath = new Map<string, string>();

  constructor(
    private readonly paths: ClaudePaths,
    private readonly lister: FolderLister,
  ) {}

  async teammates(table: Look['table']): Promise<RegistryEntry[]> {
    const known = this.teammateByPath;
    this.teammateByPath = new Map();
    const entries: RegistryEntry[] = [];
    for (const { name } of this.lister.list(`${this.paths.root}/teams`)) {
      const team = loadFile(
        `${this.paths.root}/teams/${name}/config.json`,
        MAX_CONFIG_BYTES,
        parseObject,
      ).value;
      const { pid, procStart } = object(team?.leadProcess);
      const leadPid = amount(pid);
      const lead = identifier(team?.leadSessionId);
      for (const member of list(team?.members).map(object)) {
        const cwd = pathText(member.cwd);
        if (!cwd || !leadPid || member.backendType === 'in-process') continue;
        const agentId = `${identifier(member.name)}@${identifier(team?.name)}`;
        const file = this.transcriptOf(agentId, cwd, time(member.joinedAt), known);
        if (!file) continue;
        // A killed lead leaves its team's file behind, which is not worth a look at the processes.
        const ownPid = pidExists(leadPid) && pidOf(await table(), agentId);
        entries.push({
          session: file.session,
          cwd,
          startedMs: null,
          stated: member.isActive === false ? RESTING : undefined,
          lead: lead ? { session: lead, agentId } : undefined,
          pidDomain: null,
          ...(ownPid
            ? { pid: ownPid, procStart: null }
            : { pid: leadPid, procStart: string(procStart), isLeads: true }),
        });
      }
    }
    return entries;
  }

  /** The newest transcript in a folder whose records name this teammate. */
  private transcriptOf(
    teammate: string,
    cwd: string,
    joinedMs: number | null,
    known: Map<string, string>,
  ): SessionFile | undefined {
    const folder = `${this.paths.projects}/${projectFolderOf(cwd)}`;
    const files = this.lister
      .list(folder)
      .flatMap(({ name }) =>
        name.endsWith('.jsonl')
          ? sessionFile(`${folder}/${name}`, role('transcript', name.slice(0, -6)))
          : [],
      )
      .filter(({ modifiedMs }) => modifiedMs > (joinedMs ?? 0) - CLOCK_SLACK_MS)
      .sort((a, b) => b.modifiedMs - a.modifiedMs);
    return files.find(({ path }) => {
      const found = known.get(path) ?? teammateOf(path);
      if (found !== null) this.teammateByPath.set(path, found);
      return found === teammate;
    });
  }
}
