import type {Warnings} from '../errors/warnings.js'
import {isReady} from '../kube/node.js'
import type {PodSyscalls} from '../seccomp/effective.js'
import type {Cluster} from './cluster.js'

/** Says aloud what the cluster's numbers assume or leave out. */
export function warnAboutCluster(cluster: Cluster, warnings: Warnings): void {
  const podsBySyscalls = new Map<PodSyscalls, number>()
  const unpinnedAgents = new Map<string, number>()
  for (const info of cluster.nodes()) {
    if (isReady(info.node) === undefined) {
      warnings.add({
        code: 'UnknownReadiness',
        message: `Node ${info.name} has no Ready condition, and is taken as ready.`,
      })
    }
    for (const syscalls of info.uncertainSyscalls())
      podsBySyscalls.set(syscalls, (podsBySyscalls.get(syscalls) ?? 0) + 1)
    info.pods.forEach((pod) => {
      const {owner, pinned, namespace} = pod
      if (pinned || owner?.kind !== 'DaemonSet' || cluster.measure.inclusionOf(pod) !== 'agent') return
      const name = `${namespace}/${owner.name}`
      unpinnedAgents.set(name, (unpinnedAgents.get(name) ?? 0) + 1)
    })
  }
  for (const [path, pods] of unpinnedAgents) {
    const slash = path.indexOf('/')
    const workload = {kind: 'DaemonSet', namespace: path.slice(0, slash), name: path.slice(slash + 1)}
    const message = `A pod claims DaemonSet ${path} as its owner, but lacks that controller's node pin. It is set aside as an agent; --include-node-agents counts it.`
    warnings.add({code: 'UnpinnedAgent', message, workload}, pods)
  }
  for (const [syscalls, pods] of podsBySyscalls) for (const warning of syscalls.warnings) warnings.add(warning, pods)

  for (const name of cluster.missingNodes()) {
    const message = `Pods are bound to the node ${name}, which is not among the cluster's nodes. They are left out.`
    warnings.add({code: 'MissingNode', message})
  }
  if (cluster.gaps.has('Pod')) {
    const message =
      'The dump holds no pods, so every node counts as empty. Dump them too: kubectl get nodes,pods -A -o json.'
    warnings.add({code: 'NoPods', message})
  }
  const {seccompDefault} = cluster.measure.options
  if (seccompDefault && seccompDefault !== 'none' && !cluster.nodes().some(({platform}) => platform.seccompDefault)) {
    const message = '--seccomp-default matches no node. Give a label selector, or "all".'
    warnings.add({code: 'UnusedSeccompDefault', message})
  }
  for (const namespace of cluster.measure.options.excludeNamespaces) {
    if (cluster.get('Namespace', namespace) || cluster.podsIn(namespace).length > 0) continue
    warnings.add({code: 'UnknownNamespace', message: `--exclude-namespace names "${namespace}", which has no pods.`})
  }
}
