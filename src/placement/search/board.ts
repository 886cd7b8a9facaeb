import type {NodeInfo} from '../../cluster/node-info.js'
import type {Pod} from '../../kube/pod.js'
import type {SyscallSet, SyscallSpace} from '../../syscalls/space.js'

/** A node in the search. Its `fixed` figures are those of the pods that stay put. */
export interface Site {
  node: NodeInfo
  /** Indexes an item's `sets`. */
  platform: number
  fixed: {union: SyscallSet; pods: number; summedWeight: number}
  /** What is left of each resource. */
  room: Float64Array
  items: Item[]
  exs: number
}

/** The items of one workload. */
export interface Group {
  items: Item[]
  /** The fewest nodes that it should be on. */
  minNodes: number
  /** The nodes that it is on, those of its fixed pods included. */
  nodes: number
  podsAt: Map<Site, number>
}

/** How many more items may leave their home. */
export interface Budget {
  left: number
}

/** A pod that the search may place or move. */
export interface Item {
  /** Unbound. */
  pod: Pod
  group: Group
  /** By platform. Undefined where the pod does not enter ExS. */
  sets: (SyscallSet | undefined)[]
  needs: Float64Array
  /** The sites worth trying first. */
  shortlist: Site[]
  /** Whether the filters would take it there, were there no other items. */
  suits: (site: Site) => boolean
  /** Its place can depend on another item, or matter to one, by more than resources. */
  related: boolean
  site?: Site
  /** Where it runs now. */
  home?: Site
  budgets: Budget[]
}

/** A moved pod costs this much, so that no move is made for nothing. Less than any real gain. */
const COST_OF_MOVING = 1e-3

/**
 * Items on sites, for trying millions of changes: shift some items, `settle`, then `commit` or `rollBack`.
 * It knows ExS and resources. The real filters have the last word on its result.
 */
export class Board {
  /** Items without a site. */
  unplaced: number
  /** The nodes that groups lack to reach their minimum. */
  shortfall: number
  /** The items shifted since the last commit, each with the site that it left. */
  readonly shifts: {item: Item; from?: Site}[] = []
  #exs = 0
  #away = 0
  readonly #touched: Site[] = []
  readonly #formerExs: number[] = []
  readonly #union: Int32Array

  /** All items start without a site. */
  constructor(
    readonly items: readonly Item[],
    readonly groups: readonly Group[],
    private readonly space: SyscallSpace,
  ) {
    this.unplaced = items.length
    this.shortfall = groups.reduce((sum, group) => sum + shortfallOf(group), 0)
    this.#union = new Int32Array(space.wordCount)
  }

  /** The ExS that the items add, as of the last `settle`. */
  get cost(): number {
    return this.#exs + this.#away * COST_OF_MOVING
  }

  shift(item: Item, to: Site | undefined): void {
    const from = item.site
    if (from === to) return
    this.shifts.push({item, from})
    this.#touch(from)
    this.#touch(to)
    this.#put(item, to)
  }

  /** Whether each shifted item may be where it now is. */
  isLegal(): boolean {
    for (const {item} of this.shifts) {
      const {site, needs} = item
      if (!site) continue
      for (let i = 0; i < needs.length; i++) if (needs[i]! > 0 && site.room[i]! < 0) return false
      for (const budget of item.budgets) if (budget.left < 0) return false
    }
    for (const {item} of this.shifts) if (item.site && item.site !== item.home && !item.suits(item.site)) return false
    return true
  }

  /** Brings `cost` up to date. */
  settle(): void {
    for (const site of this.#touched) this.#setExs(site, this.#exsOf(site))
  }

  commit(): void {
    while (this.shifts.pop());
    while (this.#touched.pop()) this.#formerExs.pop()
  }

  rollBack(): void {
    for (let shift; (shift = this.shifts.pop());) this.#put(shift.item, shift.from)
    for (let site; (site = this.#touched.pop());) this.#setExs(site, this.#formerExs.pop()!)
  }

  /** Each item's site, for `arrange`. */
  arrangement(): (Site | undefined)[] {
    return this.items.map(({site}) => site)
  }

  arrange(sites: readonly (Site | undefined)[]): void {
    this.items.forEach((item, index) => {
      this.shift(item, sites[index])
      this.settle()
      this.commit()
    })
  }

  #touch(site: Site | undefined): void {
    if (!site || this.#touched.includes(site)) return
    this.#touched.push(site)
    this.#formerExs.push(site.exs)
  }

  #setExs(site: Site, exs: number): void {
    this.#exs += exs - site.exs
    site.exs = exs
  }

  #put(item: Item, to: Site | undefined): void {
    this.shortfall -= shortfallOf(item.group)
    this.#count(item, -1)
    if (item.site) {
      const {items} = item.site
      const last = items.pop()!
      if (last !== item) items[items.indexOf(item)] = last
    }
    item.site = to
    to?.items.push(item)
    this.#count(item, 1)
    this.shortfall += shortfallOf(item.group)
  }

  /** Adds the item at its site to every total, or takes it out. */
  #count({site, group, needs, home, budgets}: Item, sign: 1 | -1): void {
    if (!site) {
      this.unplaced += sign
      return
    }
    for (let i = 0; i < needs.length; i++) site.room[i]! -= sign * needs[i]!
    const before = group.podsAt.get(site) ?? 0
    group.podsAt.set(site, before + sign)
    if (before === 0 || before + sign === 0) group.nodes += sign
    if (!home || site === home) return
    this.#away += sign
    for (const budget of budgets) budget.left -= sign
  }

  #exsOf({fixed, items, platform}: Site): number {
    const union = this.#union
    const start = fixed.union.words
    for (let i = 0; i < union.length; i++) union[i] = i < start.length ? start[i]! : 0
    let {pods, summedWeight} = fixed
    let previous: SyscallSet | undefined
    for (const {sets} of items) {
      const set = sets[platform]
      if (!set) continue
      pods++
      summedWeight += set.weight
      if (set === previous) continue
      const {words} = (previous = set)
      for (let i = 0; i < words.length; i++) union[i]! |= words[i]!
    }
    return pods * this.space.weigh(union) - summedWeight
  }
}

function shortfallOf({minNodes, nodes}: Group): number {
  return Math.max(0, minNodes - nodes)
}
