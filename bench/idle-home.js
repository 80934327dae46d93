import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { FakeSession } from '../test/support/claude.js';

/** Writes a full catalog and ten sessions, each in a repository of its own. Returns the sessions. */
export function populate(home) {
  const sessions = [];
  for (let n = 0; n < 10; n++) {
    const cwd = home.path(`project-${n}`);
    mkdirSync(cwd);
    const session = new FakeSession(home, { cwd });
    session.append(session.prompt(), session.reply()).register({ slot: n + 1 });
    sessions.push(session);
    const identity = ['-c', 'user.name=bench', '-c', 'user.email=bench@example.invalid'];
    const git = (...args) =>
      execFileSync('git', [...identity, ...args], { cwd, env: home.env, stdio: 'pipe' });
    git('init');
    git('commit', '--allow-empty', '-m', 'first');
    git('worktree', 'add', '.claude/worktrees/agent-a1');
    home.write(`project-${n}/.mcp.json`, { mcpServers: { notes: { command: 'notes' } } });
    home.write(`project-${n}/graphify-out/graph.json`, { nodes: [{ id: 1 }], links: [] });
  }
  for (let n = 0; n < 50; n++) {
    const text = `---\nname: item-${n}\ndescription: Does one thing well. Use when it is needed.\n---\n`;
    home.write(`.claude/skills/item-${n}/SKILL.md`, text);
    home.write(`.claude/agents/item-${n}.md`, text);
  }
  return sessions;
}
