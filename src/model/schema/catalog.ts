import * as z from 'zod';

const text = z.string().nullable();

export const OrgAgent = z.object({
  alias: z.string(),
  role: text,
  short: text,
  description: text,
  source: text,
});
export type OrgAgent = z.infer<typeof OrgAgent>;

export const OrgGroup = z.object({
  id: z.string(),
  label: text,
  domain: text,
  mission: text,
  charter: text,
  hebrew: text,
  hebrew_meaning: text,
  relationships: text,
  agents: z.array(OrgAgent),
});
export type OrgGroup = z.infer<typeof OrgGroup>;

const Definition = z.object({
  name: z.string(),
  description: text,
  origin: z.enum(['mishkan', 'user', 'plugin', 'project']),
  origin_name: text.describe("The plugin's name or the project's path"),
  path: z.string(),
});

export const AgentDefinition = Definition.extend({ model: text, tools: text });
export type AgentDefinition = z.infer<typeof AgentDefinition>;

export const Skill = Definition.extend({
  category: text,
  triggers: z.array(z.string()),
  decisions: z.array(z.object({ id: z.string(), title: text })).describe('Decision records that name it'),
  uses: z.int().nullable(),
  last_used_at: z.iso.datetime().nullable(),
});
export type Skill = z.infer<typeof Skill>;

export const SavedWorkflow = Definition.extend({ when_to_use: text, phases: z.array(z.string()).nullable() });
export type SavedWorkflow = z.infer<typeof SavedWorkflow>;

export const Catalog = z.object({
  org: z.array(OrgGroup),
  agents: z.record(z.string(), AgentDefinition).describe('By path'),
  skills: z.record(z.string(), Skill).describe('By path'),
  workflows: z.record(z.string(), SavedWorkflow).describe('By path'),
});
export type Catalog = z.infer<typeof Catalog>;
