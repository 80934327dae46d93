import type { OrgAgent, OrgGroup } from '../../model/schema/catalog.ts';
import { BadRecord, list, object, parseObject } from '../json.ts';
import { identifier, summary } from '../text.ts';
import { prose } from './prose.ts';

const MAX_ENTRIES = 2000;

export interface Org {
  groups: OrgGroup[];
  faults: string[];
}

export function parseOrg(text: string): Org {
  const { groups: entries } = parseObject(text);
  if (!Array.isArray(entries)) throw new BadRecord('has no list of groups');
  const size = entries.reduce((sum: number, group) => sum + 1 + list(object(group).agents).length, 0);
  if (size > MAX_ENTRIES)
    throw new BadRecord(`holds more than the limit of ${MAX_ENTRIES} groups and agents`);
  const faults: string[] = [];
  const groups = entries.map(object).flatMap((group, index): OrgGroup[] => {
    const id = identifier(group.id) ?? identifier(group.label);
    if (!id) {
      faults.push(`group ${index + 1} has no id`);
      return [];
    }
    const agents = list(group.agents)
      .map(object)
      .flatMap((agent): OrgAgent[] => {
        const alias = identifier(agent.alias);
        if (!alias) {
          faults.push(`an agent of group ${id} has no alias`);
          return [];
        }
        const { role, short, description, source } = agent;
        return [
          {
            alias,
            role: summary(role),
            short: summary(short),
            description: prose(description),
            source: prose(source),
          },
        ];
      });
    return [
      {
        id,
        label: summary(group.label),
        domain: summary(group.domain),
        mission: prose(group.mission),
        charter: prose(group.charter),
        hebrew: summary(group.hebrew),
        hebrew_meaning: summary(group.hebrew_meaning),
        relationships: prose(group.relationships),
        agents,
      },
    ];
  });
  return { groups, faults };
}
