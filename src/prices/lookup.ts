import { listedModels } from '#listed-prices';
import { ADDED_FIGURES, ADDED_MODELS } from './additions.ts';
import type { Model } from './model.ts';

/** Each takes away something that does not change which model is meant. */
const SIMPLIFICATIONS: ((id: string) => string)[] = [
  // A request for the large window.
  (id) => id.replace(/\[1m\]$/, ''),
  // A router's `openai/`, Vertex's path, or Bedrock's ARN, region and vendor.
  (id) => id.replace(/^.*\//, '').replace(/^(?:[a-z-]+\.)?(?:anthropic|openai)\./, ''),
  // Bedrock's `-v1:0`, and Vertex's `@20251001` or `-v2@20241022`.
  (id) => (id.startsWith('claude-') ? id.replace(/(?:-v\d+(?::\d+)?)?(?:@\d{8})?$/, '') : id),
  // A snapshot's date, or Gemini's variant for other tools.
  (id) => id.replace(/-(?:\d{8}|\d{4}-\d\d-\d\d|customtools)$/, ''),
  // GitHub Copilot and OpenRouter write a version with a dot.
  (id) => (id.startsWith('claude-') ? id.replace(/(?<=\d)\.(?=\d)/, '-') : id),
  (id) => id.toLowerCase(),
];

/** The ids under which a model may be priced, from the one given to the plainest. */
export function spellingsOf(id: string): string[] {
  let plainer = id;
  return [...new Set([id, ...SIMPLIFICATIONS.map((simplify) => (plainer = simplify(plainer)))])];
}

function loadModels(): Map<string, Model> {
  const models = new Map(Object.entries(structuredClone(ADDED_MODELS)));
  for (const model of listedModels()) for (const id of model.ids) models.set(id, model);
  // In place, so that a model has them under each of its ids.
  for (const [ids, figures] of ADDED_FIGURES)
    for (const id of ids) Object.assign(models.get(id) ?? {}, figures);
  return models;
}

let models: Map<string, Model> | undefined;

/** An id matches exactly or but for its spelling, never by resemblance. */
export function findModel(id: string): Model | undefined {
  const known = (models ??= loadModels());
  return spellingsOf(id)
    .map((spelling) => known.get(spelling))
    .find((model) => model !== undefined);
}
