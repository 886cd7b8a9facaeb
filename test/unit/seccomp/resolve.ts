import {aCluster, aNode, aPod, compact} from '../../support/objects.js'

export const CONTAINERD = 'containerd://2.1.4'
export const CRI_O = 'cri-o://1.33.2'
export const DOCKER = 'docker://28.0.1'

/** On amd64. The second is containerd 2.1's, with its default capabilities. */
export const UNCONFINED = 368
export const RUNTIME_DEFAULT = 297

/** What a pod, given as for `aPod`, can do on one node. */
export function resolve(pod, {runtime = CONTAINERD, node, objects = [], ...options} = {}) {
  const cluster = aCluster([aNode('n', {containerRuntimeVersion: runtime, ...node}), ...objects], options)
  const syscalls = cluster.node('n').syscallsOf(compact(aPod('p', pod)).spec)
  const {space} = cluster.measure
  return {
    names: space.names(syscalls.set),
    size: syscalls.set.size,
    permitted: syscalls.permitted.size,
    unconfined: syscalls.unconfined,
    codes: syscalls.warnings.map(({code}) => code),
    messages: syscalls.warnings.map(({message}) => message).join('\n'),
  }
}

export const rule = (action, names, more) => ({action: `SCMP_ACT_${action}`, names, ...more})
