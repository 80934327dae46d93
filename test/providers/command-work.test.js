import fc from 'fast-check';
import { expect, test } from 'vitest';
import { printedWork, workOf } from '../../src/providers/command-work.ts';

const verdicts = (command) => Object.values(workOf(command)?.tests ?? {}).join(' ') || null;
const lines = (text) => text.trim().split(/\n\s*/);

test.each([
  ...lines(String.raw`npm test
    npm t
    npm run test:unit -- --watch=false
    pnpm --filter api test
    yarn workspace web jest
    bun test
    npx -y vitest run src/a.test.ts 2>&1
    ./node_modules/.bin/jest -t 'a | b'
    node --import tsx --test
    cd "my app" && CI=1 timeout 60s npm test > /tmp/log 2>&1
    (cd api && uv run --with httpx pytest -q)
    source .venv/bin/activate; .venv/bin/python3.12 -m pytest
    python -m unittest discover
    python manage.py test
    go test ./...
    cargo +nightly test
    cargo nextest run
    ./gradlew :app:testDebugUnitTest
    mvn -q clean verify
    dotnet test
    bundle exec rspec
    bin/rails test
    vendor/bin/phpunit
    mix test
    make -C build -j4 check
    ./test.sh
    bash scripts/run-tests.sh
    script/test
    docker compose exec -T web pytest
    bash -lc 'cd api && go test ./...'
    set -o pipefail; npm test | tail -5
    npm run build && npm test && echo OK
    npm test # don't skip`),
  "set -e\n# it's slow\npytest \\\n  -x\necho done\n",
  `echo ${'x'.repeat(5000)} && API_TOKEN=abcdef123456 npm test`,
  "cat > a.py <<'EOF'\nprint(\"it's\nEOF\npytest",
])('the exit code of %s is that of its tests', (command) => expect(verdicts(command)).toBe('passed failed'));

test.each([
  ...lines(`npm test 2>&1 | tail -20
    pytest || true
    go test ./...; echo $?
    npm test &
    (npm test) | cat
    { npm test; } | cat
    test -f skip || npm test
    bash -c "pytest | head"
    bash -c "pytest" | head`),
  'cargo test\ngit status',
])('%s hides the exit code', (command) => expect(verdicts(command)).toBe('unknown unknown'));

test('a command edits if its words say so, and no test run follows in it', () => {
  const editing = lines(`sed -i '' 's/a/b/' src/a.ts
    sed -E -i.bak s/a/b/ a.py
    perl -0pi -e 's/a/b/' a.rb
    grep -rl old src | xargs -r sed -i s/old/new/
    find src -name '*.go' -exec gofmt -w {} +
    npx prettier --write .
    uv run ruff check --fix
    cargo fmt
    npm run format
    echo x >> src/index.js
    printf x | tee -a Cargo.toml
    cp /tmp/good.js src/a.js
    rm src/legacy.ts
    git checkout -- src/a.ts
    git -C api pull --rebase
    git stash && npm test; git stash pop
    patch -p1 < /tmp/fix.diff`).concat("cat > a.py <<'EOF'\nprint(1)\nEOF");
  const harmless = lines(`sed -n 1,20p src/a.ts
    grep -i sed a.js
    sed -i s/a/b/ a.js && npm test
    npm test > results.json 2>&1
    npx prettier --check .
    cargo fmt --check
    npm run format:check
    ls > /dev/null 2>&1
    make > build.log
    sort < a.js
    echo "a > b.js"
    cp src/a.js /tmp/a.js
    rm -rf node_modules .cache /tmp/a.js
    git checkout -b fix/ttl
    git restore --staged a.js
    git stash list
    git merge-base main HEAD
    git add -A && git commit -m 'Run sed -i on a.js' && git push`);
  expect(editing.filter((command) => !workOf(command)?.edits)).toEqual([]);
  expect(harmless.filter((command) => workOf(command)?.edits)).toEqual([]);
});

test('a later step may be the one that failed, and an earlier run may have failed unseen', () => {
  expect(verdicts('npm test && git push')).toBe('passed unknown');
  expect(verdicts('npm test; pytest')).toBe('unknown failed');
});

test.each([
  ...lines(`test -f a.js
    /usr/bin/test -f a
    cat test.sh
    ls src/test
    cd src/test
    grep -rn pytest .
    echo "a; npm test"
    npm install -D vitest
    pip install pytest
    command -v pytest
    pytest --collect-only
    cargo test --no-run
    mvn verify -DskipTests
    git commit -m "screen: fix; npm test"
    echo hi > test.sh`),
  'git commit -m "Fix\n\nnpm test passes"',
  'cat > ci.sh <<EOF\nnpm test\nEOF',
])('%s runs no tests', (command) => expect(verdicts(command)).toBeNull());

test.each([
  ['git add -A && git commit -qm x && git push', { ifOk: 1, amends: 0 }],
  ['git -C api commit -m "$(cat <<\'EOF\'\nIt\'s "done"\nEOF\n)"', { ifOk: 1, amends: 0 }],
  ['git commit -m x || true', { ifOk: 0, amends: 0 }],
  ['git commit --amend --no-edit', undefined],
  ['git commit --dry-run', undefined],
  ['git log --grep commit', undefined],
])('the commits of %s', (command, commits) => expect(workOf(command)?.commits).toEqual(commits));

test('an output names commits and the new pull request', () => {
  const url = 'https://github.com/acme/api/pull/482';
  const output = `[main (root-commit) 4d9aa5d] Follow https://github.com/acme/api/pull/7\n${url}\n`;
  expect(printedWork(output)).toEqual({ commits: ['4d9aa5d'], pullRequest: { number: 482, url } });
  expect(printedWork('remote: https://github.com/acme/api/pull/new/fix')).toEqual({});
});

test('whatever follows a pipe, a run is never taken for a pass', () => {
  const pieces = fc.constantFrom(...'"\'\\$()<>&|;#\n {}`', '<<E', 'E', 'x', 'env ');
  fc.assert(
    fc.property(
      fc.array(pieces),
      (rest) => verdicts(`npm test | cat ${rest.join('')}`) === 'unknown unknown',
    ),
    { seed: 1, numRuns: 500 },
  );
});
