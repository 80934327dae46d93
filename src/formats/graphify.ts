import { BadRecord, object, parseObject } from './json.ts';

const MAX_PIECE_CHARS = 16 * 2 ** 20;
const MAX_COMMUNITIES = 1_000_000;
const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

export interface GraphSize {
  nodes: number;
  edges: number;
  communities: number | null;
}

/**
 * Counts a node-link graph that arrives in chunks, in flat memory. It only finds where the items of the
 * top-level arrays end: JSON.parse checks those in batches, and what surrounds them at the end.
 */
export class GraphCounter {
  /** The document so far, with its top-level arrays left empty. */
  private outline = '';
  /** The end of the outline, kept apart because reading a string that grows would copy all of it. */
  private tail = '';
  /** The key of the top-level array that is being read, and those of its items that are not counted yet. */
  private array: string | null = null;
  private items = '';
  private depth = 0;
  private inString = false;
  private escaped = false;
  private readonly lengths = new Map<string, number>();
  private readonly communities = new Set<unknown>();

  push(chunk: string): void {
    let { depth, inString, escaped } = this;
    let from = 0;
    let lastComma = -1;
    for (let at = 0; at < chunk.length; at++) {
      const code = chunk.charCodeAt(at);
      if (escaped) escaped = false;
      else if (code === QUOTE) inString = !inString;
      else if (inString) escaped = code === BACKSLASH;
      else if (code === COMMA && depth === 2) lastComma = at;
      else if (code === OPEN_OBJECT) depth++;
      else if (code === OPEN_ARRAY && ++depth === 2) {
        this.open(chunk.slice(from, at + 1));
        from = at + 1;
      } else if ((code === CLOSE_ARRAY || code === CLOSE_OBJECT) && --depth === 1 && this.array !== null) {
        this.count(chunk.slice(from, at));
        this.array = null;
        from = at;
      }
    }
    if (this.array !== null && lastComma >= from) {
      this.count(chunk.slice(from, lastComma));
      from = lastComma + 1;
    }
    if (this.array === null) this.extend(chunk.slice(from));
    else this.items += chunk.slice(from);
    if (Math.max(this.outline.length, this.items.length) > MAX_PIECE_CHARS) {
      throw new BadRecord('holds a value larger than the limit of 16 MiB');
    }
    Object.assign(this, { depth, inString, escaped });
  }

  end(): GraphSize {
    if (this.depth > 0) throw new BadRecord('not valid JSON: it ends too early');
    // Line numbers in the outline are not those of the file.
    parseObject(this.outline.replaceAll('\n', '\t'));
    const nodes = this.lengths.get('nodes');
    const edges = this.lengths.get('links') ?? this.lengths.get('edges');
    if (nodes === undefined || edges === undefined) throw new BadRecord('not a graph of nodes and links');
    const { size } = this.communities;
    return { nodes, edges, communities: size > 0 && size <= MAX_COMMUNITIES ? size : null };
  }

  private extend(text: string): void {
    if (text.includes('\0')) throw new BadRecord('not UTF-8 text (save it as UTF-8)');
    this.outline += text;
    this.tail = (this.tail + text).slice(-200);
  }

  private open(text: string): void {
    this.extend(text);
    this.array = /(?<!\\)"(nodes|links|edges)"\s*:\s*\[$/.exec(this.tail)?.[1] ?? '';
    this.lengths.set(this.array, 0);
  }

  private count(rest: string): void {
    let items: unknown[];
    try {
      items = JSON.parse(`[${this.items}${rest}]`);
    } catch {
      throw new BadRecord('not valid JSON');
    }
    this.items = '';
    const key = this.array ?? '';
    this.lengths.set(key, (this.lengths.get(key) ?? 0) + items.length);
    if (key !== 'nodes') return;
    for (const node of items) {
      const { community } = object(node);
      const named = typeof community === 'number' || typeof community === 'string';
      if (named && this.communities.size <= MAX_COMMUNITIES) this.communities.add(community);
    }
  }
}
