import {osOf} from '../kube/node.js'
import type {PodSpec} from '../kube/pod-spec.js'
import {labelValue} from '../kube/selectors.js'
import type {Filter} from './filter.js'

const OS_LABEL = 'kubernetes.io/os'

/** A pod is for Linux unless it says otherwise, by its `os` field or by the nodes that it asks for. */
export function podOs({os, nodeSelector, affinity}: PodSpec): string {
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? []
  const wantsWindows = terms.map(({matchExpressions}) =>
    matchExpressions?.some(
      ({key, operator, values}) => key === OS_LABEL && operator === 'In' && values?.join() === 'windows',
    ),
  )
  return (
    os?.name ??
    labelValue(nodeSelector, OS_LABEL) ??
    (terms.length > 0 && wantsWindows.every(Boolean) ? 'windows' : 'linux')
  )
}

/** The scheduler does not look, but the kubelet would refuse the pod. */
export const nodeOs: Filter = {
  name: 'NodeOS',
  prepare({spec}) {
    const os = podOs(spec)
    return ({node}) => (osOf(node) === os ? undefined : `node(s) ran ${osOf(node)}, not ${os}`)
  },
}

/** All that is left with --no-filters: a node without seccomp has no numbers for a Linux pod, and must not win by that. */
export const nodeScored: Filter = {
  name: nodeOs.name,
  prepare(pod, cluster, warn) {
    const reject = nodeOs.prepare(pod, cluster, warn)
    return (node) => (node.scored ? undefined : reject?.(node))
  },
}
