import * as z from 'zod';

export const HostFailure = z.object({
  kind: z.enum([
    'unreachable',
    'refused',
    'host_key',
    'not_installed',
    'not_on_path',
    'incompatible',
    'silent',
    'lost',
    'invalid',
    'failed',
  ]),
  cause: z.string().describe('One line, such as what ssh said'),
  remedy: z.string().nullable(),
});
export type HostFailure = z.infer<typeof HostFailure>;

/** Another machine, whose daemon this one is linked to. */
export const Host = z.object({
  ssh: z.string().nullable().describe('Its ssh destination; null if a command reaches it'),
  command: z.array(z.string()).nullable().describe('That command, with credentials masked'),
  state: z
    .enum(['connecting', 'up', 'down'])
    .describe('Only the first attempt is `connecting`. A link stays `down` while it is tried again'),
  since: z.iso.datetime().describe('When it took that state; if it was up before, when it was last heard'),
  failure: HostFailure.nullable().describe('Why it is down'),
  hostname: z
    .string()
    .nullable()
    .describe('What it calls itself. This and the rest are null until it has answered'),
  version: z.string().nullable(),
  period: z.string().nullable().describe('The --since of its daemon'),
  problems: z.array(z.string()).describe('Sessions of it that cannot be read'),
  clock_ahead_ms: z.int().nullable().describe('Its times are shown less this, in whole seconds'),
});
export type Host = z.infer<typeof Host>;
