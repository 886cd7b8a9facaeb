import type {Pod} from '../kube/pod.js'
import {remember} from '../kube/remember.js'

/** Pods by namespace and name. A namespace stays a plain list until a name is asked for, which most runs never do. */
export class PodStore {
  readonly #namespaces = new Map<string, Pod[] | Map<string, Pod>>()

  get isEmpty(): boolean {
    return this.#namespaces.size === 0
  }

  all(): Pod[] {
    const all: Pod[] = []
    for (const pods of this.#namespaces.values()) pods.forEach((pod: Pod) => all.push(pod))
    return all
  }

  within(namespace: string): Pod[] {
    return [...(this.#namespaces.get(namespace)?.values() ?? [])]
  }

  get(namespace: string, name: string): Pod | undefined {
    return this.#byName(namespace)?.get(name)
  }

  /** No pod of its name may be there. */
  add(pod: Pod): void {
    const pods = remember(this.#namespaces, pod.namespace, () => [])
    if (Array.isArray(pods)) pods.push(pod)
    else pods.set(pod.name, pod)
  }

  delete({namespace, name}: Pod): void {
    const pods = this.#byName(namespace)
    if (pods?.delete(name) && pods.size === 0) this.#namespaces.delete(namespace)
  }

  #byName(namespace: string): Map<string, Pod> | undefined {
    const pods = this.#namespaces.get(namespace)
    if (!Array.isArray(pods)) return pods
    const byName = new Map(pods.map((pod) => [pod.name, pod]))
    this.#namespaces.set(namespace, byName)
    return byName
  }
}
