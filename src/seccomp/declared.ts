import type {Container, PodSpec, SeccompProfileRef} from '../kube/pod-spec.js'

export type DeclaredSeccomp = 'privileged' | 'Unconfined' | 'RuntimeDefault' | 'Localhost' | 'unset'

/** A container's profile replaces the pod's. */
export function profileRefOf(container: Container, spec: PodSpec): SeccompProfileRef | undefined {
  return container.securityContext?.seccompProfile ?? spec.securityContext?.seccompProfile
}

/** What the spec says about a container, before any node is considered. */
export function declaredSeccomp(container: Container, spec: PodSpec): DeclaredSeccomp {
  if (container.securityContext?.privileged) return 'privileged'
  const type = profileRefOf(container, spec)?.type
  if (type === undefined) return 'unset'
  return type === 'RuntimeDefault' || type === 'Localhost' ? type : 'Unconfined'
}
