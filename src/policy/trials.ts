import type {Cluster} from '../cluster/cluster.js'
import type {NodeInfo} from '../cluster/node-info.js'
import type {Warn} from '../errors/warnings.js'
import {placeGreedily, undo, type Demand, type GreedyOptions, type Placed, type Placement} from '../placement/greedy.js'
import {betterFirst} from '../placement/rank.js'
import {costOf, higher} from './cost.js'
import type {Cost, Figures} from './subject.js'

/** A placement that is not in the cluster, and what it would cost. */
export interface Trial {
  placement: Placement
  cost: Cost
}

/** `stay` is for pods that nothing would move. */
export type Strategy = 'best' | 'worst' | 'stay'

const FIGURES = ['addedExs', 'exs', 'podExs'] as const

/** Tries the placements that the strategy allows, and leaves the cluster as it was. `kept` need not move. */
export function tryPlacing(cluster: Cluster, demand: Demand, kept: Placed[], strategy: Strategy, warn: Warn): Trial {
  const attempt = (options: GreedyOptions, staying: Placed[] = [], onWarning: Warn = () => {}): Trial => {
    for (const {pod} of staying) cluster.upsert(pod)
    const settled = new Set(staying.map(({replica}) => replica))
    const replicas = demand.replicas.filter((replica) => !settled.has(replica))
    const others = placeGreedily(cluster, {...demand, replicas}, onWarning, options)
    const placed = [...staying, ...others.placed]
    undo(cluster, placed)
    return {placement: {placed, unplaced: others.unplaced}, cost: costOf(cluster, placed)}
  }
  const trials = [attempt({order: formerNodesFirst(cluster, demand)}, kept, warn)]
  if (strategy !== 'stay' && demand.formerNodes.length > 0) trials.push(attempt({}))
  if (strategy !== 'worst') return firstOf(trials, 1)

  for (const figure of FIGURES) trials.push(attempt({order: (a, b) => b[figure] - a[figure]}))
  const worst = (figure: keyof Figures) => trials.map(({cost}) => cost[figure]).reduce(higher)
  const nodes = trials.flatMap(({cost}) => cost.nodes)
  const cost = {addedExs: worst('addedExs'), exs: worst('exs'), podExs: worst('podExs'), nodes}
  return {placement: firstOf(trials, -1).placement, cost}
}

/** Of the trials that place the most, the cheapest or, with -1, the costliest. */
function firstOf(trials: Trial[], sign: 1 | -1): Trial {
  return trials.toSorted(
    (a, b) =>
      a.placement.unplaced.length - b.placement.unplaced.length ||
      sign * (a.cost.addedExs.value - b.cost.addedExs.value),
  )[0]!
}

/** Refills the places of the replaced pods in any order, as a spread constraint may not allow that of their names. */
function formerNodesFirst(cluster: Cluster, {formerNodes}: Demand): GreedyOptions['order'] {
  const formerSizes = new Map<NodeInfo, number>()
  for (const node of formerNodes.flatMap((name) => cluster.node(name) ?? [])) {
    formerSizes.set(node, (formerSizes.get(node) ?? node.pods.size) + 1)
  }
  const vacancy = (node: NodeInfo) => Number(node.pods.size < (formerSizes.get(node) ?? 0))
  const better = betterFirst(cluster)
  return formerSizes.size === 0 ? better : (a, b) => vacancy(b.node) - vacancy(a.node) || better(a, b)
}
