import {allContainers, type Container, type PodSpec} from '../kube/pod-spec.js'
import type {Pod} from '../kube/pod.js'
import {admittedContainers} from './admission/step.js'

/** A container that a running pod has, and a template lacks. */
export interface FurtherContainer {
  container: Container
  isInit: boolean
  /** The spec that it was seen in. */
  seenIn: PodSpec
}

export function hasContainer(spec: PodSpec, name: string): boolean {
  return admittedContainers(spec).some((one) => one.name === name)
}

/** Once for each spec that has it. A debug container is not injected. */
export function furtherContainers(own: PodSpec, pods: readonly Pod[]): FurtherContainer[] {
  return [...new Set(pods.map(({spec}) => spec).filter((spec) => spec !== own))].flatMap((seenIn) =>
    allContainers(seenIn)
      .filter(({container, role}) => role !== 'ephemeral' && !hasContainer(own, container.name))
      .map(({container, role}) => ({container, isInit: role !== 'container', seenIn})),
  )
}

/** Adds the first of each name. They go last, so that the others keep the positions that they have in the manifest. */
export function withContainers(spec: PodSpec, further: readonly FurtherContainer[]): PodSpec {
  if (further.length === 0) return spec
  const names = new Set<string>()
  const distinct = further.filter(({container: {name}}) => !names.has(name) && names.add(name))
  const added = (isInit: boolean) => distinct.filter((one) => one.isInit === isInit).map(({container}) => container)
  const initContainers = [...(spec.initContainers ?? []), ...added(true)]
  return {
    ...spec,
    containers: [...spec.containers, ...added(false)],
    ...(initContainers.length > 0 && {initContainers}),
  }
}
