import type {Cluster} from '../cluster/cluster.js'
import type {NodeInfo} from '../cluster/node-info.js'
import {quiet, type Warn} from '../errors/warnings.js'
import {prepareFilters} from '../filters/filter.js'
import {FILTERS} from '../filters/index.js'
import {podRequests} from '../filters/support/requests.js'
import type {PodSpec} from '../kube/pod-spec.js'
import type {Pod} from '../kube/pod.js'
import {remember} from '../kube/remember.js'
import {bind, placeGreedily, undo, type Demand, type GreedyOptions, type Placed, type Placement} from './greedy.js'
import type {Candidate} from './rank.js'
import {shortlistFor, type Team} from './search/build-board.js'
import {anyChange} from './search/moves.js'
import {search} from './search/search.js'

/** A placement of all the demands' replicas, with what it comes to. */
interface Attempt {
  placed: Placed[]
  unplaced: number
  /** The nodes that workloads lack to reach `minNodes`. */
  shortfall: number
  exs: number
}

/** A plan is about the cluster's ExS, whichever model counts it. Of equal candidates, the first by name is met first. */
const leastAdded = (a: Candidate, b: Candidate) => a.addedExs - b.addedExs || a.newSyscalls - b.newSyscalls

/**
 * Places all replicas together, and leaves them in the cluster. It wants first the most replicas placed, then each
 * workload on `minNodes` nodes, then the least ExS. Gives one placement for each demand.
 */
export function plan(cluster: Cluster, demands: readonly Demand[], minNodes: number, warn: Warn): Placement[] {
  const attempt = (place: () => Placed[]): Attempt => {
    const placed = place()
    const outcome = {placed, ...gapsOf(demands, placed, minNodes), exs: cluster.exs}
    undo(cluster, placed)
    return outcome
  }
  const greedy = (order: readonly Demand[], stay = false) =>
    attempt(() => placeInTurn(cluster, order, {order: leastAdded, minNodes, stay}, warn))

  let best = greedy(demands)
  if (demands.some(({formerNodes}) => formerNodes.length > 0)) best = better(greedy(demands, true), best)
  for (const resource of ['cpu', 'memory']) {
    if (best.unplaced > 0) best = better(best, greedy(largestFirst(demands, resource)))
  }
  const nodes = search(cluster, teamsOf(cluster, demands, best.placed, minNodes), anyChange)
  best = better(
    best,
    attempt(() => replay(cluster, demands, nodes)),
  )

  const byReplica = new Map(best.placed.map(({replica, node}) => [replica, bind(cluster, replica, node)]))
  return demands.map(({replicas}) => ({
    placed: replicas.flatMap((replica) => byReplica.get(replica) ?? []),
    unplaced: replicas.filter((replica) => !byReplica.has(replica)),
  }))
}

/** The first, unless the second is strictly better. */
function better(a: Attempt, b: Attempt): Attempt {
  return (b.unplaced - a.unplaced || b.shortfall - a.shortfall || b.exs - a.exs) < 0 ? b : a
}

function gapsOf(
  demands: readonly Demand[],
  placed: Placed[],
  minNodes: number,
): Pick<Attempt, 'unplaced' | 'shortfall'> {
  const nodeOf = new Map(placed.map(({replica, node}) => [replica, node]))
  let [unplaced, shortfall] = [-placed.length, 0]
  for (const {replicas} of demands) {
    const nodes = new Set(replicas.flatMap((replica) => nodeOf.get(replica) ?? []))
    unplaced += replicas.length
    shortfall += Math.max(0, Math.min(minNodes, replicas.length) - nodes.size)
  }
  return {unplaced, shortfall}
}

/** Goes round again while that helps: a workload may have affinity to one that comes later in the input. */
function placeInTurn(cluster: Cluster, demands: readonly Demand[], options: GreedyOptions, warn: Warn): Placed[] {
  const placed: Placed[] = []
  for (let pending = demands, before = -1; placed.length > before;) {
    before = placed.length
    pending = pending.flatMap((demand) => {
      const placement = placeGreedily(cluster, demand, warn, options)
      for (const one of placement.placed) placed.push(one)
      return placement.unplaced.length > 0 ? [{...demand, replicas: placement.unplaced}] : []
    })
  }
  return placed
}

function largestFirst(demands: readonly Demand[], resource: string): Demand[] {
  const size = ({replicas: [first]}: Demand) => Number((first && podRequests(first.spec).get(resource)) ?? 0)
  return demands.toSorted((a, b) => size(b) - size(a))
}

function teamsOf(cluster: Cluster, demands: readonly Demand[], start: Placed[], minNodes: number): Team[] {
  const nodeOf = new Map(start.map(({replica, node}) => [replica, node]))
  return demands.map(({replicas}) => {
    const shortlists = new Map<PodSpec, NodeInfo[]>()
    const entries = replicas.map((pod) => ({
      pod,
      start: nodeOf.get(pod),
      shortlist: remember(shortlists, pod.spec, () => shortlistFor(cluster, pod)),
    }))
    return {entries, minNodes: Math.min(minNodes, replicas.length)}
  })
}

/** Binds each replica to its node in some order in which the real filters accept it. Leaves out those with none. */
function replay(cluster: Cluster, demands: readonly Demand[], nodes: ReadonlyMap<Pod, NodeInfo | undefined>): Placed[] {
  const placed: Placed[] = []
  let pending = demands.flatMap(({replicas}) => replicas.filter((replica) => nodes.get(replica)))
  for (let before = -1; placed.length > before;) {
    before = placed.length
    let last: {replica: Pod; reject: ReturnType<typeof prepareFilters>} | undefined
    pending = pending.filter((replica) => {
      const node = nodes.get(replica)!
      // Until something is placed, a twin gets the same verdicts.
      if (last?.replica.spec !== replica.spec)
        last = {replica, reject: prepareFilters(FILTERS, replica, cluster, quiet)}
      if (last.reject(node)) return true
      placed.push(bind(cluster, replica, node))
      last = undefined
      return false
    })
  }
  return placed
}
