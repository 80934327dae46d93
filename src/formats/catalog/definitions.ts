import { BadRecord, list, string } from '../json.ts';
import { identifier, summary } from '../text.ts';
import { splitFrontMatter } from './front-matter.ts';
import { MAX_TRIGGERS, prose } from './prose.ts';

const TRIGGER = /\buse\s(?:this\sskill\s|this\s|it\s)?when\b[:*_ \t]*(.+?)(?:\.\s|\.?$)/gim;

export interface AgentFile {
  name: string;
  description: string | null;
  model: string | null;
  tools: string | null;
}

/** An agent's definition, or null for a file without front matter, such as a README. Its prompt is not kept. */
export function parseAgent(text: string): AgentFile | null {
  const { fields } = splitFrontMatter(text);
  if (!fields) return null;
  const name = identifier(string(fields.name)?.trim());
  if (!name) throw new BadRecord('its front matter has no name');
  const tools = string(fields.tools) ?? list(fields.tools).filter(string).join(', ');
  return {
    name,
    description: prose(fields.description),
    model: identifier(string(fields.model)?.trim()),
    tools: summary(tools, 400),
  };
}

export interface SkillFile {
  hasFrontMatter: boolean;
  name: string | null;
  description: string | null;
  category: string | null;
  triggers: string[];
}

export function parseSkill(text: string): SkillFile {
  const { fields, body } = splitFrontMatter(text);
  const phrases = [fields?.description, fields?.when_to_use, body]
    .flatMap((part) => [...(string(part) ?? '').matchAll(TRIGGER)])
    .slice(0, MAX_TRIGGERS);
  return {
    hasFrontMatter: fields !== null,
    name: identifier(string(fields?.name)?.trim()),
    description: prose(fields?.description),
    category: identifier(fields?.category),
    triggers: [...new Set(phrases.flatMap(([, phrase]) => summary(phrase) ?? []))],
  };
}
