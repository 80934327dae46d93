import { sqliteClient } from '../../../sqlite/client.ts';
import type { QUERIES } from './queries.ts';

export const { ask, keepDriverRunning } = sqliteClient<typeof QUERIES>('opencode');
