import {imagesAside} from '../kube/image.js'
import type {Container, PodSpec} from '../kube/pod-spec.js'
import {remember} from '../kube/remember.js'

/** A snapshot's specs share their parts, so each part is written once. */
const written = new WeakMap<object, string>()

/** Equal for specs that are alike in all that bears on syscalls. */
export function shapeKeyOf(spec: PodSpec): string {
  return [
    keyOfContainers(spec.containers),
    keyOfContainers(spec.initContainers),
    keyOfContainers(spec.ephemeralContainers),
    keyOfMap(spec.securityContext),
    keyOfMap(spec.seccompAnnotations),
    // The only part that is no JSON goes last, where it cannot pass for another.
    spec.runtimeClassName,
  ].join()
}

function keyOfContainers(containers: Container[] | undefined): string | undefined {
  return containers && remember(written, imagesAside(containers), () => JSON.stringify(containers.map(essenceOf)))
}

function essenceOf({name, restartPolicy, securityContext}: Container): unknown {
  return [name, restartPolicy, securityContext]
}

function keyOfMap(map: object | undefined): string | undefined {
  return map && remember(written, map, JSON.stringify)
}
