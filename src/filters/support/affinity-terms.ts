import type {ObjectLookup} from '../../kube/kinds.js'
import type {PodAffinityTerm} from '../../kube/pod-spec.js'
import type {Pod} from '../../kube/pod.js'
import {matchesSelector} from '../../kube/selectors.js'

const NAME_LABEL = 'kubernetes.io/metadata.name'
const NO_TERMS: readonly PodAffinityTerm[] = []

export function affinityTerms({spec}: Pod): readonly PodAffinityTerm[] {
  return spec.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? NO_TERMS
}

export function antiAffinityTerms({spec}: Pod): readonly PodAffinityTerm[] {
  return spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? NO_TERMS
}

export function ownTerms(pod: Pod): PodAffinityTerm[] {
  return [...affinityTerms(pod), ...antiAffinityTerms(pod)]
}

/** The namespaces that a term of `carrier` covers; undefined if a selector decides. */
export function namespacesOf({namespaces, namespaceSelector}: PodAffinityTerm, carrier: Pod): string[] | undefined {
  if (namespaceSelector) return undefined
  return namespaces?.length ? [...new Set(namespaces)] : [carrier.namespace]
}

/** Whether a term of `carrier` matches `other`; undefined if that hangs on namespace labels that were not read. */
export function termMatches(
  term: PodAffinityTerm,
  carrier: Pod,
  other: Pod,
  objects: ObjectLookup,
): boolean | undefined {
  const {labelSelector, namespaces, namespaceSelector} = term
  if (!matchesSelector(other.labels, labelSelector)) return false
  if (namespaces?.includes(other.namespace)) return true
  if (!namespaceSelector) return !namespaces?.length && other.namespace === carrier.namespace

  const namespace = objects.get('Namespace', other.namespace)
  if (!namespace && objects.whyUnread('Namespace')) {
    const {matchLabels = {}, matchExpressions = []} = namespaceSelector
    const keys = [...Object.keys(matchLabels), ...matchExpressions.map(({key}) => key)]
    if (keys.some((key) => key !== NAME_LABEL)) return undefined
  }
  // The API server gives every namespace this label, also one that is still among the manifests.
  return matchesSelector({...namespace?.metadata.labels, [NAME_LABEL]: other.namespace}, namespaceSelector)
}
