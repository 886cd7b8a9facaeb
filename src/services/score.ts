import type {Cluster} from '../cluster/cluster.js'
import type {NodeInfo} from '../cluster/node-info.js'
import type {Warn} from '../errors/warnings.js'
import type {Filter} from '../filters/filter.js'
import {FILTERS, NO_FILTERS} from '../filters/index.js'
import {describeWorkload} from '../kube/owners.js'
import {allContainers} from '../kube/pod-spec.js'
import {rank, type Candidate} from '../placement/rank.js'
import type {RankedNode, ScoredWorkload, ScoreReport} from '../reports/score.js'
import {declaredSeccomp} from '../seccomp/declared.js'
import type {Workload} from '../workloads/workload.js'
import {explainNode} from './explain-node.js'
import type {Feedback} from './feedback.js'
import {closingWarnings} from './open-cluster.js'
import {openInputs, replacedPods, requireWorkloads, type InputOptions} from './open-inputs.js'
import {requireNode, setAsideOn} from './summaries.js'

export interface ScoreOptions extends InputOptions {
  /** The node to explain. */
  node?: string
  filters: boolean
}

/** Ranks the nodes for each workload on its own: none sees the others. */
export async function score(options: ScoreOptions, feedback: Feedback): Promise<ScoreReport> {
  const inputs = await openInputs(options, feedback)
  requireWorkloads(inputs)
  const {cluster} = inputs
  const explained = options.node === undefined ? undefined : requireNode(cluster, options.node)
  const filters = options.filters ? FILTERS : NO_FILTERS
  return {
    model: cluster.measure.options.model,
    workloads: inputs.workloads.map((workload) =>
      scoreWorkload(cluster, workload, filters, explained, feedback.warnings.add),
    ),
    setAside: setAsideOn(cluster.nodes(), cluster),
    warnings: closingWarnings(cluster, feedback),
  }
}

function scoreWorkload(
  cluster: Cluster,
  workload: Workload,
  filters: readonly Filter[],
  explained: NodeInfo | undefined,
  warn: Warn,
): ScoredWorkload {
  const {kind, namespace, name, pod} = workload
  const replaced = replacedPods(cluster, workload)
  return cluster.without(replaced, () => {
    const {candidates, excluded} = rank(cluster, pod, filters, warn)
    if (candidates.some(({node}) => !node.scored)) {
      const message = `${describeWorkload(workload)} runs on nodes without seccomp. They are listed, not scored.`
      warn({code: 'NodesNotScored', message})
    }
    if (pod.spec.seccompAnnotations && cluster.measure.options.model === 'effective') {
      const message = `${describeWorkload(workload)}: the annotation ${Object.keys(pod.spec.seccompAnnotations).join(', ')} has no effect since Kubernetes 1.27. Use securityContext.seccompProfile.`
      warn({code: 'IgnoredAnnotation', message})
    }
    return {
      kind,
      namespace,
      name,
      replicas: kind === 'DaemonSet' ? candidates.length : workload.replicas,
      replaces: replaced.length,
      containers: allContainers(pod.spec)
        .filter(({role}) => role !== 'ephemeral')
        .map(({container}) => ({name: container.name, seccomp: declaredSeccomp(container, pod.spec)})),
      nodes: candidates.map(rankedNode),
      excluded: excluded.map(({node, filter, reason}) => ({name: node.name, filter, reason})),
      explanation: explained && explainNode(cluster, pod, explained, filters),
    }
  })
}

function rankedNode({node, score, addedExs, exs, podExs, syscalls, newSyscalls}: Candidate): RankedNode {
  const {union, pods} = node.exposure
  return {
    name: node.name,
    score,
    addedExs,
    exs,
    podExs,
    syscalls: union.size,
    podSyscalls: syscalls.set.size,
    newSyscalls,
    pods,
  }
}

export function everyWorkloadFits({workloads}: ScoreReport): boolean {
  return workloads.every(({nodes}) => nodes.length > 0)
}
