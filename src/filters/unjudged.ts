import type {Cluster} from '../cluster/cluster.js'
import type {LabelSelector} from '../kube/fields.js'
import type {Pod} from '../kube/pod.js'
import {matchesSelector} from '../kube/selectors.js'
import {bypassesScheduler, type Filter} from './filter.js'
import {ownTerms} from './support/affinity-terms.js'
import {claimsOf} from './support/claims.js'
import {isEmptySelector} from './support/label-tokens.js'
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

/** A regression in the scheduler, kubernetes/kubernetes#141526: it tests such a selector against no labels at all. */
function warnAboutNamespaceSelectors(pod: Pod, warn: WarnAboutPod): void {
  const isNegative = (selector?: LabelSelector) =>
    selector && !isEmptySelector(selector) && matchesSelector({}, selector)
  if (!ownTerms(pod).some(({namespaceSelector}) => isNegative(namespaceSelector))) return
  const risk = 'It is judged as written, but kube-scheduler 1.34.3 and others take it to match every namespace.'
  warn('NegativeNamespaceSelector', `has a namespaceSelector with only NotIn or DoesNotExist. ${risk}`)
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
    if (bypassesScheduler(pod)) return undefined
    warnAboutScheduling(pod, cluster, warnAboutPod)
    warnAboutNamespaceSelectors(pod, warnAboutPod)
    return undefined
  },
}
