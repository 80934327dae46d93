import type { Catalog, Skill } from '../../model/schema/catalog.ts';
import { entryOf, mapValues } from '../../model/collections.ts';
import type { JoinedSession } from './joined-session.ts';
import type { Readings, SkillReading, SkillUse } from '../../model/readings.ts';
import { highest, isWithin } from './records.ts';

const total = (uses: SkillUse[]): number => uses.reduce((sum, { count }) => sum + count, 0);

const isShared = (skill: SkillReading): boolean => skill.origin !== 'project' || skill.origin_name === null;

/** Of skills with one name, a session uses the user's own, and otherwise that of the nearest project. */
const precedence = (skill: SkillReading): string => `${Number(isShared(skill))}${skill.origin_name ?? ''}`;

/** The catalog's definitions, and its skills with their uses. */
export function catalogView(readings: Readings, sessions: JoinedSession[]): Catalog {
  const { definitions = { org: [], agents: {}, skills: {}, workflows: {} }, skillUsage = null } = readings;
  const byName = new Map<string, SkillReading[]>();
  for (const skill of Object.values(definitions.skills))
    for (const name of skill.invokedAs) entryOf(byName, name, () => []).push(skill);
  const seenUses = new Map<SkillReading | undefined, SkillUse[]>();
  for (const { project, skill_uses } of sessions) {
    for (const [name, use] of Object.entries(skill_uses)) {
      const isUsable = (skill: SkillReading): boolean =>
        isShared(skill) || isWithin(project, skill.origin_name ?? '');
      entryOf(seenUses, highest(byName.get(name)?.filter(isUsable) ?? [], precedence), () => []).push(use);
    }
  }

  // The agent's own count covers all time and the transcripts only the held sessions, but both count the same uses:
  // the larger is taken, never the sum. Its count is by name alone, so projects' skills of one name do not get it.
  const withUses = (reading: SkillReading): Skill => {
    const { invokedAs, ...skill } = reading;
    const seen = seenUses.get(reading) ?? [];
    const all = invokedAs.filter((name) => skillUsage && Object.hasOwn(skillUsage, name));
    const own = all.filter((name) => {
      const sameName = byName.get(name) ?? [];
      return sameName.length === 1 || sameName.find(isShared) === reading;
    });
    const recorded = own.flatMap((name) => skillUsage?.[name] ?? []);
    const count = Math.max(total(recorded), total(seen));
    const known = count > 0 || (skillUsage !== null && own.length === all.length);
    const times = [...recorded, ...seen].flatMap(({ last_used_at }) => last_used_at ?? []);
    return { ...skill, uses: known ? count : null, last_used_at: highest(times, (time) => time) ?? null };
  };
  return { ...definitions, skills: mapValues(definitions.skills, withUses) };
}
