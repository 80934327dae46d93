import type { FollowTarget } from '../../protocol/requests.ts';
import type { ActorContext } from '../../supervisor/context.ts';
import { followerOf } from '../../terminals/followers.ts';
import { loadRenderer } from '../../terminals/renderers/load.ts';
import type { FollowerHost } from '../mirror/mirror.ts';

export default async function follower({
  args,
  host,
  signal,
}: ActorContext<FollowTarget, FollowerHost>): Promise<void> {
  const renderer = await loadRenderer(args.renderer);
  const { kind = 'agent-tty', home, terminal: id, server_pid } = args;
  void followerOf({ kind, home, id, server_pid }, renderer, (update) => host.publish(update)).run(signal);
}
