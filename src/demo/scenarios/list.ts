import { type Checkout, DemoProject } from '../project.ts';
import { reportQuota } from '../quota.ts';
import { DemoSession } from '../session.ts';
import { auditBilling, PLANS } from './billing.ts';
import { startCodex } from './codex.ts';
import { publishNotes } from './docs.ts';
import { beInterrupted, endWithQuestion, leaveTestsFailing, openPullRequest } from './endings.ts';
import { startGemini } from './gemini.ts';
import { startOpenCode } from './opencode.ts';
import { askAboutVat, finishWithWarning, leaveDialogOpen, planTaxes } from './prompts.ts';
import { dieInMidTurn, failOnOverload, loopOnTest, retryOnRateLimit, stallOnLock } from './trouble.ts';
import { fixTheCart } from './shop.ts';
import { MODELS, writeTeam } from '../team.ts';
import { scriptOf } from '../workflow.ts';
import type { Coroutine, Simulation } from '../simulation.ts';

interface Scenario {
  project: DemoProject;
  /** Without one, it works in the project's main worktree. */
  checkout?: Checkout;
  /** Its sessions take these titles in turn. */
  titles: string[];
  model: string;
  /** How far into the history its first session starts. */
  startS: number;
  play(session: DemoSession): Coroutine;
}

/** Repeats a scenario, in a new session each time. Only the last ended session is kept, which bounds the disk use. */
function* repeat(sim: Simulation, { project, checkout, titles, model, startS, play }: Scenario): Coroutine {
  yield startS * 1000;
  let previous: string[] = [];
  for (let round = 0; ; round++) {
    const session = new DemoSession(sim, project, titles[round % titles.length] ?? '', model, checkout);
    yield* play(session);
    session.end();
    for (const file of previous) sim.folder.remove(file);
    previous = session.files;
    yield 1000;
  }
}

/** Writes the team's files and history, and keeps its sessions going until the simulation is stopped. */
export function startScenarios(sim: Simulation): void {
  const { folder } = sim;
  writeTeam(folder);
  for (const plan of PLANS) folder.write(`.claude/mishkan/workflows/${plan.name}.js`, scriptOf(plan));
  const shop = new DemoProject(sim, 'demo-shop', 'fix/rounding', 1840);
  const billing = new DemoProject(sim, 'demo-billing', 'audit', 960);
  const docs = new DemoProject(sim, 'demo-docs', 'main', 210);
  const infra = new DemoProject(sim, 'demo-infra', 'main', 120);
  const search = shop.addWorktree('search');
  const ttl = billing.addWorktree('ttl');
  const legacy = billing.addWorktree('legacy');
  const { opus, sonnet, haiku } = MODELS;
  const scenarios: Scenario[] = [
    {
      project: shop,
      titles: ['Fix coupon rounding', 'Fix cart totals'],
      model: opus,
      startS: 0,
      play: fixTheCart,
    },
    {
      project: billing,
      titles: ['Audit payments', 'Audit invoices'],
      model: opus,
      startS: 0,
      play: auditBilling,
    },
    { project: docs, titles: ['Publish the notes'], model: sonnet, startS: 270, play: publishNotes },
    { project: billing, titles: ['Add VAT'], model: opus, startS: 380, play: askAboutVat },
    { project: shop, titles: ['Plan tax zones'], model: haiku, startS: 440, play: planTaxes },
    { project: docs, titles: ['Check licences'], model: haiku, startS: 480, play: leaveDialogOpen },
    { project: infra, titles: ['Bump instance size'], model: opus, startS: 400, play: finishWithWarning },
    { project: shop, titles: ['Rewrite router'], model: opus, startS: 290, play: failOnOverload },
    { project: infra, titles: ['Rotate certs'], model: sonnet, startS: 360, play: dieInMidTurn },
    { project: shop, titles: ['Fix empty cart'], model: sonnet, startS: 240, play: loopOnTest },
    {
      project: shop,
      checkout: search,
      titles: ['Reindex catalogue'],
      model: sonnet,
      startS: 300,
      play: retryOnRateLimit,
    },
    { project: billing, titles: ['Multi-currency'], model: opus, startS: 200, play: stallOnLock },
    { project: shop, titles: ['Migrate router'], model: sonnet, startS: 330, play: endWithQuestion },
    {
      project: billing,
      checkout: legacy,
      titles: ['Remove legacy'],
      model: opus,
      startS: 420,
      play: leaveTestsFailing,
    },
    {
      project: billing,
      checkout: ttl,
      titles: ['Fix token TTL'],
      model: sonnet,
      startS: 310,
      play: openPullRequest,
    },
    { project: docs, titles: ['Rename the guides'], model: haiku, startS: 350, play: beInterrupted },
  ];
  for (const scenario of scenarios) sim.start(repeat(sim, scenario));
  sim.start(reportQuota(sim));
  sim.run();
  for (const project of [shop, billing, docs, infra]) project.makeWorktrees();
  billing.leaveUncommitted(legacy, ['app.py', 'export.py', 'legacy.py']);
  startCodex(sim, infra);
  startOpenCode(sim, docs);
  startGemini(sim, docs);
}
