import type {Filter} from './filter.js'
import {claimsOf, claimUsers} from './support/claims.js'

const IN_USE =
  'node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod'

export const volumeRestrictions: Filter = {
  name: 'VolumeRestrictions',
  prepare(pod, cluster) {
    const users = claimsOf(pod, cluster)
      .filter(({claim}) => claim?.spec?.accessModes?.includes('ReadWriteOncePod'))
      .flatMap(({name}) => claimUsers(pod, name, cluster))
    // The scheduler does not hold a claim for a pod that is only nominated.
    return users.some(({nodeName}) => cluster.node(nodeName)) ? () => IN_USE : undefined
  },
}
