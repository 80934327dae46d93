import type { Remote } from 'comlink';
import { sameJson } from '../../model/patch.ts';
import type { Readings } from '../../model/readings.ts';
import type { AggregatorApi } from '../aggregator/api.ts';

/** Sends a source's values and problems to the aggregator, but only those that differ from the last sent. */
export class ReadingsSender {
  private readonly sent: Readings = {};
  private problems: string[] | null = null;

  constructor(private readonly aggregator: Remote<AggregatorApi>) {}

  publish<Key extends keyof Readings>(key: Key, value: Readings[Key]): void {
    if (sameJson(this.sent[key], value)) return;
    this.sent[key] = value;
    void this.aggregator.publish({ [key]: value });
  }

  report(problems: string[]): void {
    if (sameJson(this.problems, problems)) return;
    this.problems = problems;
    void this.aggregator.report(problems);
  }
}
