import { statSync } from 'node:fs';
import { type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { FileError } from './file.ts';
import { loadFile } from './load.ts';
import { identifier } from '../formats/text.ts';

// config.json, the user's own settings. Each section is read by the feature that it belongs to.

const MAX_BYTES = 2 ** 20;
const MAX_PROBLEMS = 20;
const SECTIONS = ['agents', 'hosts'];
const WRITABLE_BY_OTHERS = 0o022;

/** A value in the file, which knows its place. */
export interface Setting {
  key: string;
  node: Node;
  /** Such as `agents.aider.busy[0]`. */
  name: string;
}

/** A fault loses only the setting that has it. */
export class ConfigFile {
  readonly problems: string[] = [];
  private text = '';
  private readonly sections: Setting[] = [];

  constructor(private readonly path: string) {
    const { value, problem } = loadFile(path, MAX_BYTES, (text) => (this.requireOwn(), text));
    if (problem) this.problems.push(problem);
    this.text = value ?? '';
    const errors: ParseError[] = [];
    const node = parseTree(this.text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    // Later errors mostly follow from the first.
    const [error] = errors;
    if (error) this.problems.push(`${this.at(error.offset)}: not JSON (${printParseErrorCode(error.error)})`);
    if (node) this.sections = this.members({ key: '', name: '', node }, SECTIONS);
  }

  /** The entries of one section. */
  section(key: string): Setting[] {
    return this.sections.flatMap((section) => (section.key === key ? this.members(section) : []));
  }

  /** What an object holds. With `known`, any other key is a fault. */
  members(parent: Setting, known?: string[]): Setting[] {
    if (parent.node.type !== 'object') return this.refuse(parent, 'expected an object');
    return (parent.node.children ?? []).flatMap(({ children: [keyNode, node] = [] }) => {
      const key = identifier(keyNode?.value, 60) ?? '';
      const name = parent.name ? `${parent.name}.${key}` : key;
      if (keyNode && known && !known.includes(key))
        return this.refuse({ key, name, node: keyNode }, `unknown key; known are ${known.join(', ')}`);
      return node ? { key, name, node } : [];
    });
  }

  /** The texts of a list, or a single one. */
  texts(setting: Setting): (Setting & { text: string })[] {
    const { key, name, node } = setting;
    const items = node.children?.map((item, at) => ({ key, name: `${name}[${at}]`, node: item })) ?? [];
    return (node.type === 'array' ? items : [setting]).flatMap((item) =>
      item.node.type === 'string' && item.node.value
        ? { ...item, text: item.node.value as string }
        : this.refuse(item, 'expected a text'),
    );
  }

  /** Such as `PATH:3:14: agents.aider.busy[0]`. */
  placeOf({ name, node }: Setting): string {
    return this.at(node.offset) + (name && `: ${name}`);
  }

  /** Notes a fault. Its result takes the setting's place in a `flatMap`. */
  refuse(setting: Setting, cause: string): [] {
    if (this.problems.length < MAX_PROBLEMS) this.problems.push(`${this.placeOf(setting)}: ${cause}`);
    return [];
  }

  private at(offset: number): string {
    const lines = this.text.slice(0, offset).split('\n');
    return `${this.path}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
  }

  /** The file may name commands, so nobody else may be able to change it. */
  private requireOwn(): void {
    const { mode, uid } = statSync(this.path);
    if (uid !== process.getuid?.() && uid !== 0) throw new FileError('not read, as another user owns it');
    if (mode & WRITABLE_BY_OTHERS) throw new FileError('not read, as others can write it; chmod go-w it');
  }
}
