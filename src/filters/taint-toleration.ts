import type {Node, Taint} from '../kube/node.js'
import type {PodSpec} from '../kube/pod-spec.js'
import {tolerates} from '../kube/tolerations.js'
import {bypassesScheduler, type Filter, type Reject} from './filter.js'

const SCHEDULER_EFFECTS = ['NoSchedule', 'NoExecute']
const KUBELET_EFFECTS = ['NoExecute']

export function untoleratedTaint(spec: PodSpec, node: Node, effects = SCHEDULER_EFFECTS): Taint | undefined {
  return node.spec?.taints?.find((taint) => effects.includes(taint.effect) && !tolerates(spec.tolerations, taint))
}

function rejectTainted(spec: PodSpec, effects: string[]): Reject {
  return ({node}) => {
    const taint = untoleratedTaint(spec, node, effects)
    return taint && `node(s) had untolerated taint {${taint.key}: ${taint.value ?? ''}}`
  }
}

export const taintToleration: Filter = {
  name: 'TaintToleration',
  prepare: (pod) => rejectTainted(pod.spec, bypassesScheduler(pod) ? KUBELET_EFFECTS : SCHEDULER_EFFECTS),
}

/** The DaemonSet controller heeds NoSchedule even when its template names a node. */
export const daemonTaintToleration: Filter = {
  name: taintToleration.name,
  prepare: ({spec}) => rejectTainted(spec, SCHEDULER_EFFECTS),
}
