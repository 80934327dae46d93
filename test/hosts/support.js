import { scratchHome } from '../support/home.js';
import { byCommand, farHome, nameHosts } from '../support/hosts.js';
import { until } from '../support/until.js';

/** A home whose links retry at a quarter of the usual periods. */
export const quickHome = () => scratchHome({ MISHKAN_POLL_SCALE: '0.25' });

/** A home that names a far one as `box`. */
export function twoHomes(prepare = () => {}) {
  const scratch = quickHome();
  const far = farHome(scratch);
  prepare(far);
  nameHosts(scratch, { box: byCommand(far) });
  return { scratch, far };
}

/** Resolves to a host once it is in this state, or has this kind of failure. */
export const hostIs = (client, name, wanted) =>
  until(
    () => {
      const host = client.state?.hosts[name];
      return (host?.state === wanted || host?.failure?.kind === wanted) && host;
    },
    () => `${name} is not ${wanted}: ${JSON.stringify(client.state?.hosts[name])}`,
  );

export const resultOf = async (client, request) => {
  const { result, message } = await client.request(request);
  return message ?? result;
};
