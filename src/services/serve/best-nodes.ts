import type {Cluster} from '../../cluster/cluster.js'
import {betterFirst, type Candidate} from '../../placement/rank.js'

/** Those that only their names tell apart from the model's first choice, in the order given. */
export function bestOf(cluster: Cluster, candidates: readonly Candidate[]): Candidate[] {
  const order = betterFirst(cluster)
  let [first] = candidates
  if (!first) return []
  for (const candidate of candidates) if (order(candidate, first) < 0) first = candidate
  const {cost, newSyscalls} = first
  const byCostAlone = cluster.measure.options.model === 'plugin'
  return candidates.filter((one) => one.cost === cost && (byCostAlone || one.newSyscalls === newSyscalls))
}

/** Among equals the scheduler leans to the emptiest node. */
export function likeliestOf(equals: readonly Candidate[]): Candidate {
  return equals.reduce((emptiest, one) => (one.node.exposure.pods < emptiest.node.exposure.pods ? one : emptiest))
}
