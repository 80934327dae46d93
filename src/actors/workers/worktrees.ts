import { worktreesSource } from '../worktrees/source.ts';
import { runSource } from '../source.ts';

runSource(worktreesSource);
