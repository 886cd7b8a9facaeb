import type {Cluster} from '../cluster/cluster.js'
import type {Pod} from '../kube/pod.js'
import {affinityTerms, termMatches} from './support/affinity-terms.js'
import {countsPods, hardConstraints, isSibling} from './support/spread-constraints.js'

/**
 * Whether placing or removing `other` could change where the required affinity or hard spread of `pod` lets it go.
 * Anti-affinity does not count: it holds both ways, so the order of placing cannot break it.
 */
export function dependsOn(pod: Pod, other: Pod, cluster: Cluster): boolean {
  const terms = affinityTerms(pod)
  if (terms.length > 0 && terms.every((term) => termMatches(term, pod, other, cluster) !== false)) return true
  return hardConstraints(pod).some((constraint) => countsPods(constraint) && isSibling(pod, other, constraint))
}
