import { activityTab } from './activity/tab.ts';
import { agentsTab } from './agents/tab.ts';
import { knowledgeTab } from './knowledge/tab.ts';
import { liveTab } from './live/tab.ts';
import { orgTab } from './org/tab.ts';
import { skillsTab } from './skills/tab.ts';
import type { CreateTab } from './tab.ts';
import { usageTab } from './usage/tab.ts';
import { workflowsTab } from './workflows/tab.ts';

/** The tabs, in the order of their number keys. */
export const TAB_LIST: CreateTab[] = [
  liveTab,
  agentsTab,
  workflowsTab,
  knowledgeTab,
  activityTab,
  orgTab,
  usageTab,
  skillsTab,
];
