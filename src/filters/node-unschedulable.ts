import type {Taint} from '../kube/node.js'
import {tolerates} from '../kube/tolerations.js'
import type {Filter} from './filter.js'

const CORDON: Taint = {key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule'}

export const nodeUnschedulable: Filter = {
  name: 'NodeUnschedulable',
  prepare({spec}) {
    if (tolerates(spec.tolerations, CORDON)) return undefined
    return ({node}) => (node.spec?.unschedulable ? 'node(s) were unschedulable' : undefined)
  },
}
