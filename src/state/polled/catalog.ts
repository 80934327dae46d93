import type { Catalog, Skill } from '../../model/schema/catalog.ts';
import type { Session } from '../../model/schema/session.ts';
import { SessionJoin } from './session-join.ts';
import type { Definitions, Readings, SkillReading, SkillUse } from '../../model/readings.ts';
import { highest, isWithin, mapValues } from './records.ts';

const total = (uses: SkillUse[]): number => uses.reduce((sum, { count }) => sum + count, 0);

const isShared = (skill: SkillReading): boolean => skill.origin !== 'project' || skill.origin_name === null;

/** Of skills with one name, a session uses the user's own, and otherwise that of the nearest project. */
const precedence = (skill: SkillReading): string => `${Number(isShared(skill))}${skill.origin_name ?? ''}`;

type SessionUses = Pick<Session, 'project' | 'skill_uses'>;

/** The catalog's definitions, and its skills with their uses. */
export class CatalogState extends SessionJoin<SessionUses, Skill> {
  private definitions: Definitions = { org: [], agents: {}, skills: {}, workflows: {} };
  private recorded: Record<string, SkillUse> | null = null;
  private byName = new Map<string, SkillReading[]>();
  private cached: Catalog = { ...this.definitions, skills: {} };

  get catalog(): Catalog {
    if (this.dirty) this.cached = { ...this.definitions, skills: this.value };
    return this.cached;
  }

  publish({ definitions, skillUsage }: Readings): void {
    if (skillUsage !== undefined) this.recorded = skillUsage;
    if (definitions) {
      this.definitions = definitions;
      this.byName = new Map();
      for (const skill of Object.values(definitions.skills)) {
        for (const name of skill.invokedAs) this.byName.set(name, [...(this.byName.get(name) ?? []), skill]);
      }
    }
    this.dirty = true;
  }

  protected pick({ project, skill_uses }: Session): SessionUses | null {
    return Object.keys(skill_uses).length > 0 ? { project, skill_uses } : null;
  }

  protected join(sessions: SessionUses[]): Record<string, Skill> {
    const seen = new Map<SkillReading | undefined, SkillUse[]>();
    for (const { project, skill_uses } of sessions) {
      for (const [name, use] of Object.entries(skill_uses)) {
        const usable = this.byName
          .get(name)
          ?.filter((skill) => isShared(skill) || isWithin(project, skill.origin_name ?? ''));
        const used = highest(usable ?? [], precedence);
        seen.set(used, [...(seen.get(used) ?? []), use]);
      }
    }
    return mapValues(this.definitions.skills, (skill) => this.withUses(skill, seen.get(skill) ?? []));
  }

  /**
   * The agent's own count covers all time and the transcripts only the held sessions, but both count the same uses:
   * the larger is taken, never the sum. Its count is by name alone, so projects' skills of one name do not get it.
   */
  private withUses(reading: SkillReading, seen: SkillUse[]): Skill {
    const { invokedAs, ...skill } = reading;
    const all = invokedAs.filter((name) => this.recorded && Object.hasOwn(this.recorded, name));
    const own = all.filter((name) => {
      const sameName = this.byName.get(name) ?? [];
      return sameName.length === 1 || sameName.find(isShared) === reading;
    });
    const recorded = own.flatMap((name) => this.recorded?.[name] ?? []);
    const count = Math.max(total(recorded), total(seen));
    const known = count > 0 || (this.recorded !== null && own.length === all.length);
    const times = [...recorded, ...seen].flatMap(({ last_used_at }) => last_used_at ?? []);
    return { ...skill, uses: known ? count : null, last_used_at: highest(times, (time) => time) ?? null };
  }
}
