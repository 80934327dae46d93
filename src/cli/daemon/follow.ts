import { Replica } from '../../protocol/replica.ts';
import { OtherBuildError } from '../errors.ts';
import type { Settings } from '../settings.ts';
import { openDialer } from './dialer.ts';
import { keepHosts } from './hosts.ts';

/**
 * Lends a replica to a command that has no screen on which to show a lost daemon. It outlasts restarts of the
 * daemon, and rejects once another build has taken its place.
 */
export async function withReplica<T>(settings: Settings, use: (replica: Replica) => Promise<T>): Promise<T> {
  const dialer = await openDialer(settings);
  let replica: Replica | undefined;
  try {
    return await new Promise<T>((resolve, reject) => {
      const rethrow = (error: unknown): never => {
        if (error instanceof OtherBuildError) reject(error);
        throw error;
      };
      replica = new Replica((link) => dialer.dial(link).catch(rethrow), { brief: true });
      use(keepHosts(replica, settings)).then(resolve, reject);
    });
  } finally {
    replica?.close();
    await dialer.close();
  }
}
