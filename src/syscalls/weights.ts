import type {Catalogue} from './catalogue.js'
import type {WeightOf} from './space.js'

/** It divides evenly among up to four requirements. */
const POINTS_PER_CVE = 12

/** 1, and a share of each entry that names the call: the fewer other calls a flaw needs, the more this one matters. */
export function cveWeights(catalogue: Catalogue): WeightOf {
  const points = new Map<string, number>()
  for (const {requires} of catalogue) {
    const share = Math.ceil(POINTS_PER_CVE / requires.length)
    for (const name of new Set(requires.flat())) points.set(name, (points.get(name) ?? 0) + share)
  }
  return (name) => 1 + (points.get(name) ?? 0)
}
