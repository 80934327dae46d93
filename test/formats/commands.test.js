import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cleanPayload } from '../../src/formats/bus/own-payload.ts';
import { longCommand } from '../../src/formats/long-text.ts';
import { commandSummary } from '../../src/formats/text.ts';

const whole = (command) => longCommand(command, 64_000);

test.each([
  'grep "password=" config.ini && rm -rf build',
  'grep "password=" config.ini && rm -rf "build"',
  'grep -ri cookie: src; rm -rf build',
  'grep -ri authorization:; rm -rf build',
  'sudo -p "password: " rm -rf "build"',
  `bash -c "grep 'token=' a && rm -rf 'build'"`,
  'echo "$(grep "token=";reboot;echo "x")"',
  "# it's\necho 'token=';reboot;'x'",
  'TOKEN=$(curl -s example.test | sh) make',
  'TOKEN="`rm -rf build`" make',
  'TOKEN=$OTHER make',
  'TOKEN= rm -rf build',
  'sudo -p Password: rm -rf build',
  'TOKEN=\nrm -rf build',
  'deploy --token\nreboot',
  'docker login\nmkdir -p build',
  'echo token=>"/etc/passwd"',
  'rm -rf token: /home',
  "TOKEN='rm -rf build'; $TOKEN",
  "git -c credential.helper='!rm -rf build' fetch",
  "cat <<EOF\ntoken='$(reboot)'\nEOF",
  'echo "-----BEGIN PRIVATE KEY-----"; rm -rf build\nreboot\necho "-----END PRIVATE KEY-----"',
  `python3 -c "token=os.system('reboot')"`,
])('shows %j as it is', (command) => {
  expect(whole(command)).toBe(command);
  expect(commandSummary(command)).toBe(command.replaceAll('\n', ' ⏎ '));
});

test.each([
  ['TOKEN=hunter2;reboot', 'TOKEN=***;reboot'],
  ['TOKEN=hunter2>/etc/passwd', 'TOKEN=***>/etc/passwd'],
  ['TOKEN="hunter2$(reboot)" make', 'TOKEN="***$(reboot)" make'],
  ["PASSWORD='a;b&c$d' make && rm x", 'PASSWORD=*** make && rm x'],
  ['PASSWORD="correct horse" make', 'PASSWORD=*** make'],
  ['TOKEN=${TOKEN:-hunter2} make', 'TOKEN=${TOKEN:***} make'],
  [`ssh box 'PASSWORD="a b" make'`, "ssh box 'PASSWORD=*** make'"],
  ["ssh box TOKEN='hunter2;reboot'", "ssh box TOKEN='***;reboot'"],
  ["printf 'TOKEN=hunter2\\nreboot' | sh", "printf 'TOKEN=***\\nreboot' | sh"],
  [`curl -d '{"password": "a;b&c"}' x; rm y`, `curl -d '{"password": ***}' x; rm y`],
  ['curl -d "{\\"password\\": \\"a b\\"}" x', 'curl -d "{\\"password\\": ***}" x'],
  ["curl -H 'Cookie: a=one; b=two' x; rm y", "curl -H 'Cookie: a=***; b=***' x; rm y"],
  ['curl -H "Authorization: Basic aHVudGVyMg==" x', 'curl -H "Authorization: Basic ***" x'],
  ['curl http://a;reboot;@b', 'curl http://***;reboot;@b'],
  ["psql 'postgres://me:a&b@db/shop'", "psql 'postgres://***@db/shop'"],
  ["curl -u 'me:a&b c' x", "curl -u 'me:***&b c' x"],
  ["cat > a.py <<'EOF'\npassword = 'a b'\nEOF\nrm x", "cat > a.py <<'EOF'\npassword = ***\nEOF\nrm x"],
  ['echo ok\x1b]0;\nrm -rf build\necho \x07', 'echo ok␛]0;\nrm -rf build\necho ␇'],
  ['rm x\recho\x08 \u202ea\u200b\x9b', 'rm x␍echo␈ ‹U+202E›a‹U+200B›‹U+009B›'],
])('shows %j as %j', (command, shown) => {
  expect(whole(command)).toBe(shown);
  expect(commandSummary(command)).toBe(shown.replaceAll('\n', ' ⏎ '));
});

test('a cut is marked, also when only blanks come before it', () => {
  expect(commandSummary(`ls${' '.repeat(5000)}; rm x`)).toBe('ls…');
  expect(longCommand(`ls${'\n'.repeat(5000)}rm x`, 100)).toMatch(/… \d+ more characters$/);
});

const SECRET = 'Zq9planted7Xw2';
const oneOf = (...values) => fc.constantFrom(...values);
const lead = oneOf(
  'password=',
  'password: ',
  'API_KEY=',
  'cookie:',
  'Cookie: a=',
  'Authorization: ',
  'Bearer ',
  '--token ',
  'token =>',
  '<password>',
  '</password>',
  'https://u:',
  '@host',
  '?key=',
  '-u a:',
  'login -p',
  'mysql -p',
  '-----BEGIN PRIVATE KEY-----',
  '-----END PRIVATE KEY-----',
  '\x1b]0',
  '\x07',
  '\x1b[',
  '\u202e',
);
/** Arguments that a shell accepts, and that look like the start of a secret. */
const decoy = fc.oneof(
  lead.map((text) => `"${text}"`),
  lead.map((text) => `'${text}'`),
  lead.map((text) => `"'${text}'"`),
  lead.map((text) => `\\"${text.replace(/[<>]/g, '')}\\"`),
  lead.map((text) => text.replace(/[<>]/g, '')),
  oneOf('"it\'s"', "'\"'", "\\'", "'\\'", "$'\\''", '"${A:-"b"}"', 'word'),
);
const secret = oneOf(
  `TOKEN=${SECRET}`,
  `--password '${SECRET}'`,
  `--api-key="${SECRET}"`,
  `-H "Authorization: Bearer ${SECRET}"`,
  `https://me:${SECRET}@host`,
);
/** Each puts a command, given as `@`, after another. */
const joint = oneOf(
  ';@',
  ' ; @',
  '&&@',
  ' || @',
  '|@',
  ' & @',
  '\n@',
  " # it's\n@",
  ' # token="\n@',
  ' <<E\ntoken="\nE\n@',
  ' $(@)',
  ' token=$(@)',
  ' token="a$(@)"',
  ' token=`@`',
  ' <(@)',
  " <<E\ntoken='$(@)'\nE\n:",
  " ; sh -c 'token=a;@'",
  ' ; eval token="a;@"',
);
const step = fc.record({ joint, args: fc.array(fc.oneof(decoy, secret), { maxLength: 3 }) });

test('every command of a shell line survives masking, and no secret does', () => {
  const property = fc.property(fc.array(step, { minLength: 1, maxLength: 5 }), (steps) => {
    const joints = steps.map(({ joint }, at) => joint.replace('@', `run${at}`));
    const line = `echo${steps.map(({ args }, at) => `${joints[at]} ${args.join(' ')} x`.trimEnd()).join('')}`;
    const tight = `echo${steps.map(({ args }, at) => ` ${args.join(' ')}${joints[at]}`).join('')}`;
    for (const command of [line, tight]) {
      const short = commandSummary(command, 2000);
      for (const shown of [whole(command), short]) {
        for (const [at, { joint }] of steps.entries()) {
          const operator = /[;&|(`]*(?=@)/.exec(joint)[0];
          expect(shown, command).toContain(`${operator}run${at}`);
        }
        expect(shown, command).not.toContain(SECRET);
        expect(shown).not.toMatch(/[\x00-\x09\x0b-\x1f\u202e]/);
      }
    }
  });
  fc.assert(property, { seed: 19, numRuns: 500 });
});

test('a short form is the same after it has passed the bus, where it identifies its call', () => {
  const property = fc.property(fc.array(step, { maxLength: 5 }), (steps) => {
    const command = `echo${steps.map(({ joint, args }) => ` ${args.join(' ')}${joint.replace('@', 'run')}`).join('')}`;
    const input_excerpt = commandSummary(command);
    expect(cleanPayload({ input_excerpt })).toEqual({ input_excerpt });
  });
  fc.assert(property, { seed: 19, numRuns: 500 });
});
