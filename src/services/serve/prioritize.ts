import type {NodeInfo} from '../../cluster/node-info.js'
import {scoreNodes, type Candidate} from '../../placement/rank.js'
import type {Advisor} from './advisor.js'
import {bestOf, likeliestOf} from './best-nodes.js'
import type {IncomingPod} from './incoming-pod.js'

const BEST = 10
const WORST = 0

export interface Offer extends IncomingPod {
  nodeNames: readonly string[]
  /** False for a pod that the API server does not hold, which will go nowhere. */
  isStored: boolean
}

/** A whole number from 0 to 10 for each offered node, in their order. Without an opinion, 0 for all. */
export function prioritize(offer: Offer, advisor: Advisor): number[] {
  const {pod, problem, nodeNames} = offer
  const {cluster, assumptions} = advisor
  if (problem) advisor.warn({code: 'UnreadablePod', message: `A pod in ${pod.namespace} is not ranked: ${problem}`})
  if (problem || !advisor.ready || !cluster.measure.counts(pod)) return nodeNames.map(() => WORST)

  assumptions.forget(pod)
  const offered = nodeNames.map((name) => cluster.node(name))
  const scored = offered.filter((node): node is NodeInfo => node?.scored === true)
  if (scored.length === 0) return nodeNames.map(() => WORST)

  const {scores, likeliest} = assumptions.withinExposures(cluster, () => {
    const candidates = scoreNodes(cluster, pod.spec, scored)
    const best = bestOf(cluster, candidates)
    const likeliest = likeliestOf(best)
    // The scheduler breaks ties at random, and the next pod's scores must build on where this one went.
    const leaders = offer.isStored && assumptions.inBurst ? [likeliest] : best
    return {scores: toScores(candidates, leaders), likeliest}
  })
  if (offer.isStored) assumptions.assume(offer, likeliest.node.name)
  for (const warning of likeliest.syscalls.warnings) advisor.warn(warning)
  let next = 0
  return offered.map((node) => (node?.scored ? scores[next++]! : WORST))
}

/** The scale is logarithmic, or one very costly node would make all the others look alike. */
function toScores(candidates: readonly Candidate[], leaders: readonly Candidate[]): number[] {
  const least = leaders[0]!.cost
  const range = Math.log1p(candidates.reduce((most, {cost}) => Math.max(most, cost), least) - least)
  const runnerUp = BEST - 1
  // The leaders are in the candidates' order.
  let next = 0
  return candidates.map((candidate) => {
    if (candidate === leaders[next]) {
      next++
      return BEST
    }
    const behind = candidate.cost - least
    return behind === 0 ? runnerUp : runnerUp - Math.floor(runnerUp * (Math.log1p(behind) / range))
  })
}
