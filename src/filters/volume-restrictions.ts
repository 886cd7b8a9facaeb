import type {Pod} from '../kube/pod.js'
import type {Filter} from './filter.js'
import {claimNamesOf, claimsOf} from './support/claims.js'

const IN_USE =
  'node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod'

const claimKey = ({namespace}: Pod, claim: string) => `${namespace}/${claim}`
const byClaim = (pod: Pod) => claimNamesOf(pod).map((claim) => claimKey(pod, claim))

export const volumeRestrictions: Filter = {
  name: 'VolumeRestrictions',
  prepare(pod, cluster) {
    const users = claimsOf(pod, cluster)
      .filter(({claim}) => claim?.spec?.accessModes?.includes('ReadWriteOncePod'))
      .flatMap(({name}) => [...cluster.index(byClaim).get(claimKey(pod, name))])
    // The scheduler does not hold a claim for a pod that is only nominated.
    return users.some(({nodeName}) => cluster.node(nodeName)) ? () => IN_USE : undefined
  },
}
