import { expect, test } from 'vitest';
import { closingQuestion } from '../../src/formats/question.ts';

test.each([
  ['Two ways.\r\n\r\nAll at once, or route by route?\r\n', 'All at once, or route by route?'],
  ['Committed. **Do you want me to snapshot it first?** 🙂', 'Do you want me to snapshot it first?'],
  ['Done. Keep `a?.b`, e.g. in `x.js`?', 'Keep `a?.b`, e.g. in `x.js`?'],
  ['Keep it? Or drop it?', 'Keep it? Or drop it?'],
  ['Which would you prefer?\n\n1. Redis\n   (fast)\n2. Postgres', 'Which would you prefer?'],
  ['Should I push? If so, name the branch.', 'Should I push?'],
  ['```\nx\n```\nApply this?', 'Apply this?'],
  ['Open points:\n- Which region?', 'Which region?'],
  ['完成了。要继续吗？', '要继续吗？'],
])('%j asks', (reply, question) => expect(closingQuestion(reply)).toBe(question));

test.each([
  'Why did it fail? The cache was stale.',
  'What changed?\n\n- The cache\n- The index',
  'Should I have asked?\n\nNo matter: all is done.',
  'It was DNS. Who knew?',
  'Much faster, right?',
  'Done. Is there anything else I can help with?',
  'The type is now `string?`',
  'Use:\n```sql\nSELECT * FROM a WHERE id = ?\n```',
  'Use:\n```kotlin\nval a: String?',
  'Use:\n\n    val a: String?',
  'The dialog now says "Are you sure?"',
  '> Can you fix it?',
  'See https://example.com/a?',
])('%j asks nothing', (reply) => expect(closingQuestion(reply)).toBeNull());
