import {isReady} from '../kube/node.js'
import type {Filter} from './filter.js'

/** The scheduler reads only the taints that follow the condition. A pod that tolerates them would still not run. */
export const nodeReady: Filter = {
  name: 'NodeReady',
  prepare:
    () =>
    ({node}) =>
      isReady(node) === false ? 'node(s) were not ready' : undefined,
}
