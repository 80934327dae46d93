// Edits of JSON with comments that leave all other text as it is. The `modify` of jsonc-parser deletes the comments
// in and around what it changes, and reformats the neighbouring lines.
import { createScanner, type JSONPath, type Node, parseTree, visit } from 'jsonc-parser';
import { BadRecord } from './json.ts';

const eolOf = (text: string): string => (text.includes('\r\n') ? '\r\n' : '\n');

const splice = (text: string, start: number, end: number, content = ''): string =>
  text.slice(0, start) + content + text.slice(end);

const endOf = ({ offset, length }: Node): number => offset + length;

/** The indentation of the line in which a node starts. */
const indentOf = (text: string, { offset }: Node): string =>
  /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', offset) + 1, offset))?.[0] ?? '';

function nodeAt(text: string, path: JSONPath): Node | undefined {
  let node = parseTree(text);
  for (const [depth, step] of path.entries()) {
    const members = node?.children ?? [];
    const named = members.filter(({ children }) => children?.[0]?.value === step);
    if (named.length > 1 && typeof step === 'string')
      throw new BadRecord(`"${path.slice(0, depth + 1).join('.')}" is given twice`);
    node = typeof step === 'number' ? members[step] : named[0]?.children?.[1];
  }
  return node;
}

function commentsIn(text: string, node: Node): string[] {
  const comments: string[] = [];
  visit(text, {
    onComment(offset, length) {
      if (offset > node.offset && offset < endOf(node)) comments.push(text.slice(offset, offset + length));
    },
  });
  return comments;
}

/** Adds a last member to an object or a list, after any comments there. `label` is an object's key with its colon. */
function addMember(text: string, parent: Node, label: string, value: unknown): string {
  const last = parent.children?.at(-1);
  const close = endOf(parent) - 1;
  if (last && !text.slice(parent.offset, close).includes('\n'))
    return splice(text, endOf(last), endOf(last), `, ${label}${JSON.stringify(value)}`);
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const outerLine = eolOf(text) + indentOf(text, parent);
  const member = `\n${label}${JSON.stringify(value, null, unit)}`.replaceAll('\n', outerLine + unit);
  const start = text.slice(0, close).trimEnd().length;
  const added = splice(text, start, start, start === close ? member + outerLine : member);
  return last ? splice(added, endOf(last), endOf(last), ',') : added;
}

/** Sets the value at a path, making the objects and lists that lead to it. An index past a list's end appends. */
export function withValue(text: string, path: JSONPath, value: unknown): string {
  if (text.trim() === '') return withValue('{}\n', path, value);
  const node = nodeAt(text, path);
  if (node) return splice(text, node.offset, endOf(node), JSON.stringify(value));
  const step = path.at(-1) as string | number;
  const parentPath = path.slice(0, -1);
  const parent = nodeAt(text, parentPath);
  if (!parent || parent.type === 'null')
    return withValue(withValue(text, parentPath, typeof step === 'number' ? [] : {}), path, value);
  return addMember(text, parent, typeof step === 'number' ? '' : `${JSON.stringify(step)}: `, value);
}

/** The text without the comma that would be left over if a member went, and where that member then starts. */
function withoutComma(text: string, member: Node): [text: string, start: number] {
  const siblings = member.parent?.children ?? [];
  const isLast = member === siblings.at(-1);
  const beforeComma = isLast ? siblings.at(-2) : member;
  if (!beforeComma) return [text, member.offset];
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(beforeComma));
  scanner.scan();
  const comma = scanner.getTokenOffset();
  return [splice(text, comma, comma + 1), isLast ? member.offset - 1 : member.offset];
}

/** Removes the value at a path, with its key. Comments inside it stay in its place. */
export function withoutValue(text: string, path: JSONPath): string {
  const node = nodeAt(text, path);
  if (!node?.parent) return text;
  const member = node.parent.type === 'property' ? node.parent : node;
  const parent = member.parent as Node;
  if (parent.children?.length === 1 && commentsIn(text, parent).length === 0)
    return splice(text, parent.offset + 1, endOf(parent) - 1);
  const [rest, start] = withoutComma(text, member);
  const before = rest.slice(0, start);
  const after = rest.slice(start + member.length);
  const endsLine = /^[ \t]*\r?\n/.test(after);
  const newLine = eolOf(text) + indentOf(text, member);
  const comments = commentsIn(text, member);
  if (comments.length > 0) return before + comments.join(newLine) + (endsLine ? '' : newLine) + after;
  return (endsLine ? before.trimEnd() : before.replace(/(?<=\S) $/, '')) + after;
}

export function hasComments(text: string, path: JSONPath): boolean {
  const node = nodeAt(text, path);
  return node !== undefined && commentsIn(text, node).length > 0;
}

/** The text with `…` for every comment, and for each plain value what `show` makes of it. Lines keep their numbers. */
export function withHiddenValues(text: string, show: (value: unknown, path: JSONPath) => unknown): string {
  const parts: string[] = [];
  let copied = 0;
  const put = (offset: number, length: number, content: string): void => {
    parts.push(text.slice(copied, offset), content);
    copied = offset + length;
  };
  visit(text, {
    onComment: (offset, length) =>
      put(offset, length, text.slice(offset, offset + length).replace(/[^\r\n]+/g, '// …')),
    onLiteralValue: (value, offset, length, _line, _column, path) =>
      put(offset, length, JSON.stringify(show(value, path()))),
  });
  return parts.join('') + text.slice(copied);
}
