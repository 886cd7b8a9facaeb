import type {Pod} from '../kube/pod.js'
import {remember} from '../kube/remember.js'

/** The keys under which a pod is to be found. They may depend on nothing but the pod. */
export type KeysOf = (pod: Pod) => readonly string[]

const NONE: ReadonlySet<Pod> = new Set()
const newSet = () => new Set<Pod>()

export class PodIndex {
  readonly #byKey = new Map<string, Set<Pod>>()

  constructor(
    private readonly keysOf: KeysOf,
    pods: readonly Pod[],
  ) {
    pods.forEach((pod) => this.add(pod))
  }

  get(key: string): ReadonlySet<Pod> {
    return this.#byKey.get(key) ?? NONE
  }

  add(pod: Pod): void {
    const keys = this.keysOf(pod)
    // Most pods have none, and an iterator for each would be most of the work.
    if (keys.length > 0) for (const key of keys) remember(this.#byKey, key, newSet).add(pod)
  }

  remove(pod: Pod): void {
    for (const key of this.keysOf(pod)) {
      const pods = this.#byKey.get(key)
      if (pods?.delete(pod) && pods.size === 0) this.#byKey.delete(key)
    }
  }
}
