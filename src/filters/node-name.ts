import type {Filter} from './filter.js'

export const nodeName: Filter = {
  name: 'NodeName',
  prepare(pod) {
    if (pod.nodeName === undefined) return undefined
    return ({name}) => (name === pod.nodeName ? undefined : "node(s) didn't match the requested node name")
  },
}
