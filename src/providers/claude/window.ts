/** The API gives these 1M tokens, but Claude Code uses that window only if it is asked to. */
const SMALL_BY_DEFAULT = /claude-(?:sonnet|opus)-4[-.]6/;

/** A request's `clientWindow`. The records do not tell what window the client assumes for another vendor's model. */
export function clientWindowOf(model: string): number | null | undefined {
  if (!model.includes('claude-')) return null;
  if (model.endsWith('[1m]')) return 1e6;
  return SMALL_BY_DEFAULT.test(model) ? 200_000 : undefined;
}
