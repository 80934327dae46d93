import { spawnSync } from 'node:child_process';
import { relative } from 'node:path';
import type { Simulation } from './simulation.ts';

export interface Checkout {
  path: string;
  branch: string;
}

const branchOf = (worktree: string): string => `worktree-${worktree}`;

/** A made-up repository. Without git it is a plain folder, and the demo goes on without worktrees. */
export class DemoProject {
  readonly relative: string;
  readonly path: string;
  private readonly hasGit: boolean;
  /** Whether each worktree exists on disk yet. Those that come and go within the history never do. */
  private readonly worktrees = new Map<string, boolean>();

  constructor(
    private readonly sim: Simulation,
    name: string,
    readonly branch: string,
    private readonly symbols: number,
  ) {
    this.relative = `code/${name}`;
    this.path = sim.folder.path(this.relative);
    sim.folder.write(`${this.relative}/README.md`, 'A made-up project for the demo of mishkan-watch.\n');
    sim.folder.write(`${this.relative}/.gitignore`, '.claude\n.mcp.json\ngraphify-out\n');
    this.hasGit =
      this.git('init', '--template=', `--initial-branch=${branch}`) &&
      this.git('add', '.') &&
      this.git('commit', '-m', 'Start');
    this.writeGraph();
  }

  addWorktree(name: string): Checkout {
    this.worktrees.set(name, false);
    if (this.sim.live) this.makeWorktrees();
    return { path: this.worktreePath(name), branch: branchOf(name) };
  }

  removeWorktree(name: string): void {
    if (this.worktrees.get(name)) {
      this.git('worktree', 'remove', '--force', this.worktreePath(name));
      this.git('branch', '-D', branchOf(name));
    }
    this.worktrees.delete(name);
  }

  makeWorktrees(): void {
    for (const [name, made] of this.worktrees) {
      if (made || !this.hasGit) continue;
      this.worktrees.set(name, this.git('worktree', 'add', '-b', branchOf(name), this.worktreePath(name)));
    }
  }

  /** Leaves new files in a worktree, for git to find. The demo's edits are only records. */
  leaveUncommitted({ path }: Checkout, files: string[]): void {
    const folder = relative(this.sim.folder.root, path);
    for (const file of files) this.sim.folder.write(`${folder}/${file}`, '# Made up for the demo.\n');
  }

  /** The graph that a scan by Graphify would leave. Its size drifts a little with each scan. */
  writeGraph(): void {
    const count = this.symbols + this.sim.between(0, 40);
    const nodes = Array.from({ length: count }, (_, id) => ({ id, community: id % Math.round(count / 40) }));
    const links = nodes.flatMap(({ id }) =>
      [3, 7].map((step) => ({ source: id, target: (id * step + 1) % count })),
    );
    this.sim.folder.write(`${this.relative}/graphify-out/graph.json`, {
      nodes,
      links: links.slice(count / 5),
    });
  }

  private worktreePath(name: string): string {
    return `${this.path}/.claude/worktrees/${name}`;
  }

  // None of the user's configuration, hooks or GIT_DIR may reach this git.
  private git(...args: string[]): boolean {
    const env = { PATH: process.env.PATH, HOME: this.sim.folder.root, GIT_CONFIG_NOSYSTEM: '1' };
    const config = ['user.name=demo', 'user.email=demo@example.invalid', 'maintenance.auto=false'];
    const flags = config.flatMap((setting) => ['-c', setting]);
    return spawnSync('git', [...flags, ...args], { cwd: this.path, env, stdio: 'ignore' }).status === 0;
  }
}
