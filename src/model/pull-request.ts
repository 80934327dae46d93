import type { CallFact } from './facts.ts';

export const PULL_REQUEST_TOOL = /^create_(?:pull|merge)_request$/;

/** A pattern that the record of such a call has, be it `gh pr create`, `glab mr create` or an MCP tool. */
export const PULL_REQUEST_HINT = 'create(?:_pull|_merge|(?<=[pm]r create))';

export const opensPullRequest = ({ work, mcp }: CallFact): boolean =>
  work?.opensPullRequest ?? PULL_REQUEST_TOOL.test(mcp?.tool ?? '');
