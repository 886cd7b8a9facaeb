import type {Cluster} from '../../cluster/cluster.js'
import type {ObjectOf} from '../../kube/kinds.js'
import type {Pod} from '../../kube/pod.js'

export interface Claim {
  name: string
  claim?: ObjectOf<'PersistentVolumeClaim'>
  volume?: ObjectOf<'PersistentVolume'>
}

export function claimNamesOf({spec}: Pod): string[] {
  return spec.volumes?.flatMap(({persistentVolumeClaim}) => persistentVolumeClaim?.claimName ?? []) ?? []
}

/** The pod's claims and their volumes, as far as the cluster has them. */
export function claimsOf(pod: Pod, cluster: Cluster): Claim[] {
  return claimNamesOf(pod).map((name) => {
    const claim = cluster.get('PersistentVolumeClaim', name, pod.namespace)
    const volumeName = claim?.spec?.volumeName
    return {name, claim, volume: volumeName ? cluster.get('PersistentVolume', volumeName) : undefined}
  })
}

const claimKey = ({namespace}: Pod, claim: string) => `${namespace}/${claim}`
const byClaim = (pod: Pod) => claimNamesOf(pod).map((claim) => claimKey(pod, claim))

/** The cluster's pods that mount this claim of the pod. */
export function claimUsers(pod: Pod, claim: string, cluster: Cluster): Pod[] {
  return [...cluster.index(byClaim).get(claimKey(pod, claim))]
}
