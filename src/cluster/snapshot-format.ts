import * as z from 'zod'
import {FieldError, under} from '../errors/field-error.js'
import type {Warning} from '../errors/warnings.js'
import {decode, expectUses} from '../kube/decode.js'
import {mapOf, text} from '../kube/fields.js'
import {KINDS, OBJECT_KINDS, servedAs, type Kind, type KubeObject, type ObjectKind} from '../kube/kinds.js'
import type {Pod} from '../kube/pod.js'
import {heldKindOf, projectSnapshotObject} from '../kube/project.js'
import {isMap, type Raw} from '../kube/raw.js'
import type {SpoApi} from '../kube/seccomp-profile.js'
import type {Cluster} from './cluster.js'
import type {Gap} from './object-store.js'
import {decodeNodes, encodeNodes, storedNodes} from './snapshot-nodes.js'
import {decodePods, encodePods, storedPods} from './snapshot-pods.js'
import {longList} from './snapshot-tables.js'

const FORMAT = 'sysched-snapshot'
/** Version 1 has its nodes among the objects, and its images among the containers or not at all. */
const VERSION = 2

/** How a snapshot begins, unless a formatter has been over it. */
export const SNAPSHOT_START = `{"format":"${FORMAT}"`

const REMEDY = 'Take the snapshot again.'

/** Where and when a cluster was read. */
export interface Provenance {
  context?: string
  /** Unknown for a dump. */
  createdAt?: Date
  /** How the cluster serves SeccompProfiles, where its API server said so. */
  spo?: SpoApi
  /** What is left out: stored objects that could not be read, and what a dump or bundle lacks. */
  skipped: Warning[]
}

export interface Snapshot extends Provenance {
  objects: KubeObject[]
  pods: Pod[]
  gaps: Map<Kind, Gap>
}

/** Like pods, these have lists of their own. */
const STORED_APART: readonly Kind[] = ['Node', 'NodePool', 'KubescapeProfile']

const snapshotFile = z.object({
  context: text.optional(),
  createdAt: z.iso.datetime({offset: true}).optional(),
  spo: z.object({version: text, namespaced: z.boolean()}).optional(),
  kinds: mapOf(z.enum(['read', 'forbidden', 'absent'])),
  skipped: z.array(z.object({code: text, message: text, key: mapOf(text).optional()})),
  objects: longList,
  nodePools: longList.optional(),
  kubescapeProfiles: longList.optional(),
  ...storedPods.shape,
  lastRuns: storedPods.optional(),
})

export function isSnapshot(document: Raw): boolean {
  return document.format === FORMAT
}

/** One JSON document, in pieces, with an entry a line. */
export function* encodeSnapshot(cluster: Cluster, {context, createdAt, spo, skipped}: Provenance): Iterable<string> {
  const {specFields, ...tables} = encodePods(cluster.pods())
  const kinds = Object.fromEntries(KINDS.map((kind) => [kind, cluster.gaps.get(kind) ?? 'read']))
  const kubescapeProfiles = cluster.list('KubescapeProfile').map((one) => ({...one, kind: servedAs(one.kind).kind}))
  const lists: Record<string, unknown[]> = {
    objects: KINDS.flatMap((kind): readonly unknown[] =>
      kind === 'Pod' || STORED_APART.includes(kind) ? [] : cluster.list(kind),
    ),
    ...(cluster.list('NodePool').length > 0 && {nodePools: [...cluster.list('NodePool')]}),
    ...(kubescapeProfiles.length > 0 && {kubescapeProfiles}),
    ...encodeNodes(cluster.list('Node')),
    ...tables,
  }
  yield JSON.stringify({format: FORMAT, version: VERSION, context, createdAt, spo, kinds, skipped}).slice(0, -1)
  yield `,\n"specFields":${JSON.stringify(specFields)}`
  for (const [field, values] of Object.entries(lists)) {
    yield `,\n"${field}":[${values.map((value) => `\n${JSON.stringify(value)}`).join()}]`
  }
  const lastRuns = cluster.lastRuns.all()
  if (lastRuns.length > 0) yield `,\n"lastRuns":${JSON.stringify(encodePods(lastRuns))}`
  yield '}\n'
}

/** Throws a FieldError. */
export function decodeSnapshot(document: Raw): Snapshot {
  checkVersion(document.version)
  try {
    return decodeContents(document)
  } catch (error) {
    // Nobody writes this file by hand, so advice on spelling would mislead.
    throw error instanceof FieldError ? new FieldError(error.path, error.problem, REMEDY, 'SnapshotDamaged') : error
  }
}

function decodeContents(document: Raw): Snapshot {
  const file = decode(snapshotFile, document)
  const isFirstVersion = document.version === 1
  const nodes = isFirstVersion ? [] : decodeNodes(decode(storedNodes, document))
  const objects = decodeObjects(file.objects.concat(file.nodePools ?? [], file.kubescapeProfiles ?? []))
  const lastRuns = under(['lastRuns'], () => (file.lastRuns ? decodePods(file.lastRuns, !isFirstVersion) : []))
  const gaps = new Map<Kind, Gap>()
  for (const kind of KINDS) {
    const state = file.kinds[kind] ?? 'absent'
    if (state !== 'read') gaps.set(kind, state)
  }
  return {
    objects: [...nodes, ...objects, ...lastRuns.map((pod) => ({...pod, finished: true}))],
    pods: decodePods(file, !isFirstVersion),
    gaps,
    skipped: file.skipped,
    context: file.context,
    spo: file.spo,
    createdAt: file.createdAt ? new Date(file.createdAt) : undefined,
  }
}

function decodeObjects(stored: unknown[]): KubeObject[] {
  const counts = new Map<ObjectKind, number>()
  const kinds = stored.map((raw, index) => {
    const kind = isMap(raw) && heldKindOf(raw)
    if (!kind || kind === 'Pod') throw new FieldError(['objects', index], 'is of no kind that a snapshot holds', REMEDY)
    counts.set(kind, (counts.get(kind) ?? 0) + 1)
    return kind
  })
  for (const [kind, count] of counts) expectUses(OBJECT_KINDS[kind].schema, count)
  return kinds.map((kind, index) => under(['objects', index], () => projectSnapshotObject(kind, stored[index] as Raw)))
}

function checkVersion(version: unknown): void {
  if (version === 1 || version === VERSION) return
  if (typeof version !== 'number' || version < VERSION)
    throw new FieldError(['version'], 'is no format version', REMEDY)
  const problem = `is ${version}, a newer format than this sysched reads (up to ${VERSION})`
  throw new FieldError(
    ['version'],
    problem,
    'Upgrade sysched, or take the snapshot again with this one.',
    'SnapshotTooNew',
  )
}
