import {remember} from '../kube/remember.js'

/** The nodes that wait for the same workloads, which are given by their places in the input. */
interface Group {
  waitingFor: number[]
  nodes: number
}

export interface Step<Workload> {
  workload: Workload
  /** By this step and those before it. */
  nodesFreed: number
}

/**
 * A greedy order in which to confine workloads, where a node is freed only once all of its carriers are confined.
 * Each round takes all that a group of nodes still waits for, choosing the most nodes per workload. One workload at
 * a time would overlook two that free many nodes together and none alone.
 */
export function confineOrder<Workload extends {nodes: readonly string[]}>(
  workloads: readonly Workload[],
): Step<Workload>[] {
  const cover = new Cover(workloads)
  const steps: Step<Workload>[] = []
  for (let group = cover.best(); group; group = cover.best()) {
    for (const index of group.waitingFor) {
      cover.confine(index)
      steps.push({workload: workloads[index]!, nodesFreed: cover.nodesFreed})
    }
  }
  return steps
}

class Cover {
  nodesFreed = 0
  readonly #groups = new Map<string, Group>()
  readonly #groupsOfWorkload: Group[][]

  constructor(workloads: readonly {nodes: readonly string[]}[]) {
    const byNode = new Map<string, Group>()
    this.#groupsOfWorkload = workloads.map(({nodes}, index) =>
      nodes.map((node) => {
        const group = remember(byNode, node, (): Group => ({waitingFor: [], nodes: 1}))
        group.waitingFor.push(index)
        return group
      }),
    )
    for (const group of byNode.values()) this.#file(group)
  }

  /** Among equals, the one with the earliest workload. */
  best(): Group | undefined {
    let best: Group | undefined
    for (const group of this.#groups.values()) {
      const lead = best ? group.nodes * best.waitingFor.length - best.nodes * group.waitingFor.length : 1
      if (lead > 0 || (lead === 0 && group.waitingFor[0]! < best!.waitingFor[0]!)) best = group
    }
    return best
  }

  confine(workload: number): void {
    for (const group of this.#groupsOfWorkload[workload]!) {
      if (group.nodes === 0) continue
      this.#groups.delete(group.waitingFor.join())
      group.waitingFor = group.waitingFor.filter((other) => other !== workload)
      if (group.waitingFor.length === 0) this.nodesFreed += group.nodes
      else this.#file(group)
    }
  }

  /** A group that waits for the same workloads as another hands its nodes over. */
  #file(group: Group): void {
    const twin = remember(this.#groups, group.waitingFor.join(), () => group)
    if (twin === group) return
    twin.nodes += group.nodes
    group.nodes = 0
  }
}
