// Finds the pods whose anti-affinity could match a given pod. A term is filed under a path of its namespace and the
// labels that it requires, in sorted order. The search follows only those paths that the given pod's labels spell.
import type {Cluster} from '../../cluster/cluster.js'
import type {LabelSelector} from '../../kube/fields.js'
import type {Pod} from '../../kube/pod.js'
import {antiAffinityTerms, namespacesOf} from './affinity-terms.js'
import {requiredKeys, requiredValues, valueTokens} from './label-tokens.js'
import {sharedKeys} from './shared-keys.js'

const ANY_NAMESPACE = '*'
const NO_KEYS: string[] = []

const step = (path: string, token: string) => `${path} ${token}`
/** The key that says that longer paths start with this one. */
const onward = (path: string) => `${path} `

function tokenPaths(selector: LabelSelector): string[][] {
  const choices = [...requiredValues(selector), ...requiredKeys(selector)]
  const certain = [...new Set(choices.filter((tokens) => tokens.length === 1).flat())]
  const open = choices.find((tokens) => tokens.length > 1)
  return open ? open.map((token) => [...new Set([...certain, token])].sort()) : [certain.sort()]
}

function listKeys(pod: Pod): string[] {
  const keys = new Set<string>()
  for (const term of antiAffinityTerms(pod)) {
    const paths = term.labelSelector ? tokenPaths(term.labelSelector) : []
    for (const namespace of namespacesOf(term, pod) ?? [ANY_NAMESPACE]) {
      for (const tokens of paths) {
        let path = namespace
        for (const token of tokens) {
          if (path !== namespace) keys.add(onward(path))
          path = step(path, token)
        }
        keys.add(path)
      }
    }
  }
  return [...keys]
}

const keysOfTerms = sharedKeys('spec', listKeys)

function byAntiAffinity(pod: Pod): readonly string[] {
  return pod.nodeName === undefined || antiAffinityTerms(pod).length === 0 ? NO_KEYS : keysOfTerms(pod)
}

/** All bound pods that repel `pod`, and perhaps a few that do not. */
export function mayRepel(cluster: Cluster, pod: Pod): Set<Pod> {
  const index = cluster.index(byAntiAffinity)
  const tokens = [...valueTokens(pod.labels), ...Object.keys(pod.labels)].sort()
  const found = new Set<Pod>()
  const follow = (path: string, next: number) => {
    for (const other of index.get(path)) found.add(other)
    if (next > 0 && index.get(onward(path)).size === 0) return
    for (let at = next; at < tokens.length; at++) follow(step(path, tokens[at]!), at + 1)
  }
  follow(pod.namespace, 0)
  follow(ANY_NAMESPACE, 0)
  return found
}
