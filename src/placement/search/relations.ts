import type {Cluster} from '../../cluster/cluster.js'
import {quiet} from '../../errors/warnings.js'
import {dependsOn} from '../../filters/depends-on.js'
import {prepareFilters} from '../../filters/filter.js'
import {POD_DEPENDENT_FILTERS} from '../../filters/index.js'
import {hostPortsOf} from '../../filters/node-ports.js'
import {affinityTerms, antiAffinityTerms} from '../../filters/support/affinity-terms.js'
import {claimsOf} from '../../filters/support/claims.js'
import {hardConstraints} from '../../filters/support/spread-constraints.js'
import type {Pod} from '../../kube/pod.js'
import {matchesSelector} from '../../kube/selectors.js'
import type {Board, Group, Item, Site} from './board.js'

/** What one run of the real filters costs, in steps of the search. */
const WORK_OF_FILTERING = 8

/** Tells the pods whose place can depend on another of `pods`, or matter to one, by more than resources. */
export function relatedAmong(pods: readonly Pod[], cluster: Cluster): (pod: Pod) => boolean {
  const rulesOf = (pod: Pod) => [...affinityTerms(pod), ...antiAffinityTerms(pod), ...hardConstraints(pod)]
  const selectors = pods.flatMap(rulesOf).map(({labelSelector}) => labelSelector)
  return (pod) =>
    rulesOf(pod).length > 0 ||
    hostPortsOf(pod.spec).length > 0 ||
    claimsOf(pod, cluster).some(({claim}) => claim?.spec?.accessModes?.includes('ReadWriteOncePod')) ||
    selectors.some((selector) => matchesSelector(pod.labels, selector))
}

/** Mirrors the related items in the cluster, so that the real filters can judge their ports, affinity and spread. */
export class Relations {
  /** For each group, the groups whose affinity or spread its pods can break by moving. */
  readonly #dependents = new Map<Group, Group[]>()

  /** `keepsRules` is for pods that are yet to be scheduled. A running pod stays whatever becomes of its rules. */
  constructor(
    private readonly board: Board,
    private readonly cluster: Cluster,
    keepsRules: boolean,
  ) {
    const groups = board.groups.filter(({items}) => items[0]!.related)
    for (const group of keepsRules ? groups : []) {
      const dependents = groups.filter((other) => dependsOn(other.items[0]!.pod, group.items[0]!.pod, cluster))
      this.#dependents.set(group, dependents)
    }
    for (const item of board.items) if (item.related) this.#mirror(item, item.site)
  }

  /** Judges the board's uncommitted shifts. The cluster follows them if they pass. */
  readonly confirm = (): {confirmed: boolean; work: number} => {
    const shifts = this.board.shifts.filter(({item}) => item.related)
    if (shifts.length === 0) return {confirmed: true, work: 0}
    const moved = [...new Set(shifts.map(({item}) => item))]
    let work = 0
    const fits = (item: Item) => {
      work += WORK_OF_FILTERING + item.group.items.length
      return this.#fitsAsLastToArrive(item)
    }
    for (const item of moved) this.#mirror(item, undefined)
    const confirmed = moved.every(fits) && this.#dependentsOf(moved).every(fits)
    if (!confirmed) for (const {item, from} of shifts.reverse()) this.#mirror(item, from)
    return {confirmed, work}
  }

  /** Takes the items out of the cluster again. */
  close(): void {
    for (const item of this.board.items) if (item.related) this.#mirror(item, undefined)
  }

  #fitsAsLastToArrive(item: Item): boolean {
    const {pod, site, home} = item
    this.#mirror(item, undefined)
    const fits = !site || site === home || !prepareFilters(POD_DEPENDENT_FILTERS, pod, this.cluster, quiet)(site.node)
    this.#mirror(item, site)
    return fits
  }

  /** One item for each node of each dependent group. */
  #dependentsOf(moved: Item[]): Item[] {
    const groups = new Set(moved.flatMap(({group}) => this.#dependents.get(group) ?? []))
    return [...groups].flatMap(({items}) => [...new Map(items.map((item) => [item.site, item])).values()])
  }

  #mirror({pod}: Item, site: Site | undefined): void {
    if (site) this.cluster.upsert({...pod, nodeName: site.node.name})
    else this.cluster.remove(pod)
  }
}
