import type * as z from 'zod'
import {decode} from './decode.js'
import {
  groupOf,
  KINDS,
  OBJECT_KINDS,
  servedAs,
  type Kind,
  type KubeObject,
  type ObjectKind,
  type ObjectOf,
} from './kinds.js'
import {seccompDefaultShownBy} from './node-defaults.js'
import {isMap, typeOf, type Raw} from './raw.js'
import {PodProjector} from './stored-pod.js'

const SERVED = KINDS.map((held) => ({held, ...servedAs(held)}))

/** The object's kind, if a `Cluster` holds it. The group counts: Kubescape has a SeccompProfile too. */
export function heldKindOf(raw: {apiVersion?: unknown; kind?: unknown}): Kind | undefined {
  const {group, kind} = typeOf(raw)
  return SERVED.find((one) => one.kind === kind && (raw.apiVersion === undefined || one.groups.includes(group)))?.held
}

/** Projecting a projected object changes nothing. Throws a FieldError. */
export function projectObject(kind: ObjectKind, raw: Raw, defaultNamespace = 'default'): ObjectOf<ObjectKind> {
  const {schema, namespaced} = OBJECT_KINDS[kind]
  const fields = decode(schema as z.ZodType<{metadata: {namespace?: string}}>, raw)
  if (namespaced) fields.metadata.namespace ||= defaultNamespace
  const apiVersion = typeof raw.apiVersion === 'string' ? raw.apiVersion : `${groupOf(kind)}/v1`.replace(/^\//, '')
  const shownBy = kind === 'Node' && seccompDefaultShownBy(raw)
  return {kind, apiVersion, ...fields, ...(shownBy && {seccompDefaultShownBy: shownBy})} as ObjectOf<ObjectKind>
}

/** An object from a snapshot, which may be from before a field was kept. Throws a FieldError. */
export function projectSnapshotObject(kind: ObjectKind, raw: Raw): ObjectOf<ObjectKind> {
  const {spec} = raw
  const isUnrecorded = kind === 'SeccompProfile' && isMap(spec) && spec.architectures === undefined
  return projectObject(kind, isUnrecorded ? {...raw, spec: {...spec, architecturesUnrecorded: true}} : raw)
}

/** Turns raw objects from any source into compact ones, so that the raw ones need not be kept. */
export class Projector {
  readonly pods = new PodProjector()

  /** Throws a FieldError. */
  project(kind: Kind, raw: Raw): KubeObject {
    return kind === 'Pod' ? this.pods.project(raw) : projectObject(kind, raw)
  }
}
