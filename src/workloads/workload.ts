import {locating, type FieldPath} from '../errors/field-error.js'
import type {Location} from '../errors/errors.js'
import type {LabelSelector} from '../kube/fields.js'
import type {WorkloadRef} from '../kube/owners.js'
import type {Pod} from '../kube/pod.js'
import {describeRaw, type Raw} from '../kube/raw.js'

/** An object from a user's file. */
export interface Manifest {
  value: Raw
  locate(path?: FieldPath): Location
}

/** Something that makes pods. With only a `generateName`, that prefix is its name. */
export interface Workload extends WorkloadRef {
  manifest: Manifest
  /** Where the pod's `metadata` and `spec` are in the manifest. */
  templatePath: FieldPath
  /** It has no name of its own, so it replaces nothing. */
  generated: boolean
  replicas: number
  selector?: LabelSelector
  pod: Pod
}

/** Runs `read`, and reports a bad field at its file and line. */
export function reading<T>(manifest: Manifest, read: () => T): T {
  return locating(describeRaw(manifest.value), (path) => manifest.locate(path), read)
}
