import type {Taint} from '../kube/node.js'
import {tolerates} from '../kube/tolerations.js'
import {bypassesScheduler, type Filter} from './filter.js'

const CORDON: Taint = {key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule'}

export const nodeUnschedulable: Filter = {
  name: 'NodeUnschedulable',
  prepare(pod) {
    if (bypassesScheduler(pod) || tolerates(pod.spec.tolerations, CORDON)) return undefined
    return ({node}) => (node.spec?.unschedulable ? 'node(s) were unschedulable' : undefined)
  },
}
