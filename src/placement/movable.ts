import type {Cluster} from '../cluster/cluster.js'
import {claimsOf, claimUsers} from '../filters/support/claims.js'
import {isNodeAgent, type Pod} from '../kube/pod.js'
import type {Disruptions} from './disruptions.js'
import {oneNodeClaims} from './one-node-claims.js'

/** Kubernetes keeps the priorities from here up for system-cluster-critical and system-node-critical. */
const SYSTEM_PRIORITY = 2_000_000_000

interface Constraint {
  reason: string
  holds: (pod: Pod, cluster: Cluster, disruptions: Disruptions) => boolean
}

const CONSTRAINTS: Constraint[] = [
  {reason: 'node agent', holds: isNodeAgent},
  {reason: 'no owner', holds: ({owner}) => !owner},
  {reason: 'terminating', holds: ({terminating}) => terminating === true},
  {
    reason: 'system-critical',
    holds: ({spec}) =>
      (spec.priority ?? 0) >= SYSTEM_PRIORITY || /^system-(node|cluster)-critical$/.test(spec.priorityClassName ?? ''),
  },
  {
    reason: 'local data',
    holds: (pod, cluster) =>
      (pod.spec.volumes ?? []).some(({emptyDir, hostPath, ephemeral}) => emptyDir ?? hostPath ?? ephemeral) ||
      claimsOf(pod, cluster).some(({volume}) => volume?.spec?.local ?? volume?.spec?.hostPath),
  },
  // Its volume may be local, and we cannot tell where its devices are.
  {reason: 'unknown volume', holds: (pod, cluster) => claimsOf(pod, cluster).some(({volume}) => !volume)},
  {
    reason: 'shared volume',
    holds: (pod, cluster) => oneNodeClaims(pod, cluster).some((claim) => claimUsers(pod, claim, cluster).length > 1),
  },
  {reason: 'resource claim', holds: ({spec}) => (spec.resourceClaims ?? []).length > 0},
  {reason: 'disruption budget', holds: (pod, _, disruptions) => !disruptions.mayEvict(pod)},
]

/** Why the pod must stay where it is; undefined if it may move. */
export function whyImmovable(pod: Pod, cluster: Cluster, disruptions: Disruptions): string | undefined {
  return CONSTRAINTS.find(({holds}) => holds(pod, cluster, disruptions))?.reason
}
