import type {Cluster} from '../cluster/cluster.js'
import {claimsOf} from '../filters/support/claims.js'
import type {Pod} from '../kube/pod.js'

/** The pod's claims that only one node can mount at a time. The scheduler does not mind that; attaching then fails. */
export function oneNodeClaims(pod: Pod, cluster: Cluster): string[] {
  return claimsOf(pod, cluster)
    .filter(({claim}) => claim?.spec?.accessModes?.join() === 'ReadWriteOnce')
    .map(({name}) => name)
}
