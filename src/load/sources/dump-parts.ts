import type {Snapshot} from '../../cluster/snapshot-format.js'
import type {Warning} from '../../errors/warnings.js'
import type {Kind} from '../../kube/kinds.js'
import type {Pod} from '../../kube/pod.js'
import {isMap, textAt, typeOf, valueAt, type Raw} from '../../kube/raw.js'
import {remember} from '../../kube/remember.js'
import {someOf} from '../../text/words.js'
import {builtInFor} from '../../workloads/built-in.js'

/** One snapshot, or the plain objects of one file. */
interface Part {
  file: string
  context?: string
  nodes: Set<string>
  podNamespaces: Set<string>
  /** The UIDs of its pods' owners, which outlast nodes and pods. A snapshot holds none. */
  owners: Set<string>
  hasManifests?: boolean
  hasStoredObjects?: boolean
}

/** Notices what was given as part of a cluster, but is another state of it, or a file of manifests. */
export class DumpParts {
  /** Most runs read one snapshot and nothing else, and need not look into it. */
  readonly #snapshots: (() => Part)[] = []
  readonly #files = new Map<string, Part>()

  noteSnapshot(file: string, {context, objects, pods}: Pick<Snapshot, 'context' | 'objects' | 'pods'>): void {
    this.#snapshots.push(() => ({
      file,
      context,
      nodes: new Set(objects.flatMap((one) => (one.kind === 'Node' ? one.metadata.name : []))),
      podNamespaces: new Set(pods.map(({namespace}) => namespace)),
      owners: new Set(),
    }))
  }

  noteObject(file: string, raw: Raw, kind: Kind | undefined): void {
    const part = this.#partOf(file)
    if (kind === 'Node') part.nodes.add(textAt(raw, ['metadata', 'name']) ?? '')
    if (kind === 'Pod') part.podNamespaces.add(textAt(raw, ['metadata', 'namespace']) ?? 'default')
    const owner = kind === 'Pod' && ownerUidOf(raw)
    if (owner) part.owners.add(owner)
    if (part.hasStoredObjects) return
    if (kind === 'Node' || looksStored(raw)) part.hasStoredObjects = true
    else if (kind === 'Pod' || builtInFor(typeOf(raw))) part.hasManifests = true
  }

  noteStoredPods(file: string, pods: readonly Pod[], ownerUids: Iterable<string>): void {
    const part = this.#partOf(file)
    for (const {namespace} of pods) part.podNamespaces.add(namespace)
    for (const owner of ownerUids) part.owners.add(owner)
    part.hasStoredObjects = true
  }

  warnings(): Warning[] {
    const files = [...this.#files.values()]
    const snapshots = this.#snapshots.length + files.length > 1 ? this.#snapshots.map((partOf) => partOf()) : []
    const whole = [...snapshots, ...files].filter(({nodes}) => nodes.size > 0)
    const wholeWithPods = whole.filter(({podNamespaces}) => podNamespaces.size > 0)
    const merged = wholeWithPods.filter((part) => wholeWithPods.some((one) => one !== part && areOneCluster(part, one)))
    const manifests = files.filter(({hasManifests, hasStoredObjects}) => hasManifests && !hasStoredObjects)
    const namesOf = (parts: Part[]) => someOf([...new Set(parts.map(({file}) => file))], 3)
    const found: Warning[] = []
    if (merged.length > 0) {
      const message = `One cluster is saved more than once in ${namesOf(merged)}. The copies are merged, so a pod that was replaced counts twice. Give one of them, or compare them with "sysched diff OLD NEW".`
      found.push({code: 'MergedStates', message})
    }
    if (manifests.length > 0) {
      const message = `The workloads in ${namesOf(manifests)} are manifests, which run on no node and count for nothing as part of a cluster. Give them as the manifest argument, as in "sysched check FILE".`
      found.push({code: 'ManifestsAsCluster', message})
    }
    return found
  }

  #partOf(file: string): Part {
    return remember(this.#files, file, () => ({file, nodes: new Set(), podNamespaces: new Set(), owners: new Set()}))
  }
}

export function ownerUidOf(pod: Raw): string | undefined {
  return textAt(pod, ['metadata', 'ownerReferences', 0, 'uid'])
}

/** Whether it has a field that only a cluster fills in. */
export function looksStored(raw: Raw): boolean {
  const marks = [
    ['metadata', 'uid'],
    ['metadata', 'resourceVersion'],
    ['spec', 'nodeName'],
  ]
  const hasStatus =
    isMap(raw.status) && ['phase', 'conditions', 'observedGeneration'].some((key) => valueAt(raw.status, [key]))
  return hasStatus || marks.some((path) => valueAt(raw, path))
}

/** A dump that is split by namespace may repeat its nodes, and one split by node its owners. */
function areOneCluster(a: Part, b: Part): boolean {
  if (a.context !== undefined && a.context === b.context) return true
  const share = (field: 'nodes' | 'podNamespaces' | 'owners') => [...a[field]].some((name) => b[field].has(name))
  return (share('nodes') && share('podNamespaces')) || (a.nodes.size > 1 && b.nodes.size > 1 && share('owners'))
}
