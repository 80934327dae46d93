import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

/** Each shipped JSON Schema, and the zod schema that it is made from. */
const SCHEMAS = {
  'bus-line': ['BusLine', 'src/model/schema/bus.ts'],
  'doctor-report': ['DoctorReport', 'src/cli/doctor/report.ts'],
  ending: ['Ending', 'src/model/schema/history.ts'],
  frame: ['Frame', 'src/protocol/frames.ts'],
  'log-page': ['LogPage', 'src/model/schema/log.ts'],
  'history-page': ['HistoryPage', 'src/model/schema/history.ts'],
  notification: ['Notification', 'src/model/schema/notification.ts'],
  'log-report': ['LogReport', 'src/model/schema/log.ts'],
  'ps-report': ['PsReport', 'src/model/schema/ps-report.ts'],
  request: ['Request', 'src/protocol/requests.ts'],
  'screen-report': ['ScreenReport', 'src/model/schema/screen.ts'],
  'session-detail': ['SessionDetail', 'src/model/schema/detail.ts'],
  'session-diff': ['SessionDiff', 'src/model/schema/diff.ts'],
  'sessions-answer': ['SessionsAnswer', 'src/model/schema/reports.ts'],
  'sessions-report': ['SessionsReport', 'src/model/schema/sessions-report.ts'],
  'show-report': ['ShowReport', 'src/model/schema/show-report.ts'],
  snapshot: ['Snapshot', 'src/model/schema/harness.ts'],
  state: ['HarnessState', 'src/model/schema/harness.ts'],
  summary: ['Summary', 'src/model/schema/summary.ts'],
  'usage-answer': ['UsageAnswer', 'src/model/schema/reports.ts'],
  'usage-report': ['UsageReport', 'src/model/schema/usage.ts'],
};

/** Node 20 cannot import TypeScript, so the schemas are bundled in memory first. */
async function loadSchemas(root) {
  const exports = Object.values(SCHEMAS).map(([name, path]) => `export { ${name} } from './${path}';`);
  const contents = [...exports, "export { toJSONSchema } from 'zod';"].join('\n');
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: root },
    bundle: true,
    format: 'esm',
    write: false,
  });
  return import(`data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString('base64')}`);
}

export async function writeSchemas(root, folder) {
  const { toJSONSchema, ...schemas } = await loadSchemas(root);
  mkdirSync(folder, { recursive: true });
  for (const [file, [title]] of Object.entries(SCHEMAS)) {
    // As input, an object allows further keys, so that a later version's additions still pass.
    const schema = toJSONSchema(schemas[title], { io: 'input' });
    writeFileSync(join(folder, `${file}.json`), `${JSON.stringify({ title, ...schema }, null, 2)}\n`);
  }
}
