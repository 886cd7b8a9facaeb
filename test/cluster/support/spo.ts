export const SPO_GROUP = 'security-profiles-operator.x-k8s.io'

// The first version of each list is the stored one.
const GENERATIONS = {
  /** Up to 0.8.4. */
  'namespaced-v1beta1': {scope: 'Namespaced', profiles: ['v1beta1'], bindings: ['v1alpha1']},
  /** 0.9.0 to 0.10.1. */
  'cluster-v1beta1': {scope: 'Cluster', profiles: ['v1beta1'], bindings: ['v1alpha1']},
  /** From 1.0.0. */
  v1: {scope: 'Cluster', profiles: ['v1', 'v1beta1'], bindings: ['v1', 'v1alpha1']},
}

/** Minimal CRDs with the scopes and versions of one generation of the Security Profiles Operator. */
export function spoCrds(generation: keyof typeof GENERATIONS) {
  const {scope, profiles, bindings} = GENERATIONS[generation]
  return [crd('SeccompProfile', scope, profiles), crd('ProfileBinding', 'Namespaced', bindings)]
}

function crd(kind, scope, versions) {
  const plural = `${kind.toLowerCase()}s`
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {name: `${plural}.${SPO_GROUP}`},
    spec: {
      group: SPO_GROUP,
      scope,
      names: {kind, plural},
      versions: versions.map((name, index) => ({
        name,
        served: true,
        storage: index === 0,
        subresources: {status: {}},
        schema: {openAPIV3Schema: {type: 'object', 'x-kubernetes-preserve-unknown-fields': true}},
      })),
    },
  }
}
