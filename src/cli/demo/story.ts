import { Project } from './project.ts';
import { DemoSession } from './session.ts';
import type { Act } from './stage.ts';
import { auditBilling, PLANS } from './stories/billing.ts';
import { planTaxes, publishNotes } from './stories/docs.ts';
import { fixTheCart } from './stories/shop.ts';
import { MODELS, writeTeam } from './team.ts';
import { scriptOf } from './workflow.ts';
import type { World } from './world.ts';

/** Plays one story for ever, a session each time. Only the last ended session is kept, which bounds the disk use. */
function* repeat(world: World, open: () => DemoSession, story: (session: DemoSession) => Act): Act {
  let previous: string[] = [];
  for (;;) {
    const session = open();
    yield* story(session);
    session.end();
    for (const file of previous) world.folder.remove(file);
    previous = session.files;
    yield 1000;
  }
}

/** Writes the team and its past, and keeps it acting until the stage is stopped. */
export function playStory(world: World): void {
  const { stage, folder } = world;
  writeTeam(folder);
  for (const plan of PLANS) folder.write(`.claude/mishkan/workflows/${plan.name}.js`, scriptOf(plan));
  const shop = new Project(world, 'demo-shop', 'fix/rounding', 1840);
  const billing = new Project(world, 'demo-billing', 'audit', 960);
  const docs = new Project(world, 'demo-docs', 'main', 210);
  const cast = [
    [shop, 'Fix the rounding of cart totals', MODELS.opus, fixTheCart],
    [billing, 'Audit the invoice service', MODELS.opus, auditBilling],
    [docs, 'Publish the release notes', MODELS.sonnet, publishNotes],
    [shop, 'Plan tax zones', MODELS.haiku, planTaxes],
  ] as const;
  for (const [project, title, model, story] of cast)
    stage.start(repeat(world, () => new DemoSession(world, project, title, model), story));
  stage.open();
  for (const project of [shop, billing, docs]) project.makeWorktrees();
}
