import type {Cluster} from '../cluster/cluster.js'
import type {Pod} from '../kube/pod.js'
import {bypassesScheduler, type Filter} from './filter.js'
import {claimsOf} from './support/claims.js'
import {nominatedAhead, priorityOf} from './support/nominated.js'
import {warnAbout, type WarnAboutPod} from './support/warn-about.js'

const INLINE_DISKS = ['awsElasticBlockStore', 'gcePersistentDisk', 'iscsi', 'rbd'] as const

function warnAboutVolumes(pod: Pod, cluster: Cluster, warn: WarnAboutPod): void {
  for (const volume of pod.spec.volumes ?? []) {
    const named = volume.name ? ` ${volume.name}` : ''
    if (volume.ephemeral) {
      warn('EphemeralVolume', `has the ephemeral volume${named}. Where it can be provisioned is not judged.`)
    }
    const disk = INLINE_DISKS.find((source) => volume[source])
    if (disk) warn('InlineDisk', `has the ${disk} volume${named}. Conflicts with other pods' disks are not judged.`)
  }
  for (const {name, volume} of claimsOf(pod, cluster)) {
    if (!volume?.spec?.csi) continue
    const driver = volume.spec.csi.driver ?? 'its CSI driver'
    warn('AttachLimit', `uses the claim ${name}. How many volumes ${driver} can attach to a node is not judged.`)
  }
}

function warnAboutScheduling(pod: Pod, cluster: Cluster, warn: WarnAboutPod): void {
  const {schedulingGates = [], schedulerName, priorityClassName} = pod.spec
  for (const {name} of schedulingGates) {
    warn('SchedulingGate', `has the scheduling gate ${name}, and stays pending until that is removed.`)
  }
  if (schedulerName && schedulerName !== 'default-scheduler') {
    warn(
      'OtherScheduler',
      `asks for the scheduler ${schedulerName}, but is judged by kube-scheduler's default filters.`,
    )
  }
  if (priorityOf(pod.spec) === undefined && nominatedAhead(pod, cluster).size > 0) {
    const yields = 'It is taken to leave room for every pod that is nominated for a node.'
    warn('UnknownPriority', `has the PriorityClass ${priorityClassName}, whose value is not read. ${yields}`)
  }
}

/** Excludes no node. It names what the scheduler weighs and the other filters do not. */
export const unjudged: Filter = {
  name: 'Unjudged',
  prepare(pod, cluster, warn) {
    const warnAboutPod = warnAbout(pod, warn)
    warnAboutVolumes(pod, cluster, warnAboutPod)
    for (const {name} of pod.spec.resourceClaims ?? []) {
      warnAboutPod('ResourceClaim', `has the resource claim ${name}. Which nodes have its devices is not judged.`)
    }
    if (!bypassesScheduler(pod)) warnAboutScheduling(pod, cluster, warnAboutPod)
    return undefined
  },
}
