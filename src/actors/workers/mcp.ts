import { mcpSource } from '../mcp/source.ts';
import { runSource } from '../source.ts';

runSource(mcpSource);
