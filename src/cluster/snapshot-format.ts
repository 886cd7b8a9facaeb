import * as z from 'zod'
import {FieldError} from '../errors/field-error.js'
import type {Warning} from '../errors/warnings.js'
import {decode} from '../kube/decode.js'
import {labels, text, texts} from '../kube/fields.js'
import {KINDS, type Kind, type KubeObject} from '../kube/kinds.js'
import {compareText} from '../kube/order.js'
import {podSpec} from '../kube/pod-spec.js'
import type {Pod} from '../kube/pod.js'
import {heldKindOf, projectObject} from '../kube/project.js'
import type {Raw} from '../kube/raw.js'
import {remember} from '../kube/remember.js'
import type {Cluster} from './cluster.js'
import type {Gap} from './object-store.js'

const FORMAT = 'sysched-snapshot'
const VERSION = 1

/** Bit n of a pod's flags. Stored files depend on this order, so it may only grow at the end. */
const FLAGS = ['terminating', 'ready', 'static', 'pinned'] as const

const NONE = -1
const REMEDY = 'Take the snapshot again.'

/** Where and when a cluster was read. */
export interface Provenance {
  context?: string
  /** Unknown for a dump. */
  createdAt?: Date
  /** Stored objects that could not be read. */
  skipped: Warning[]
}

export interface Snapshot extends Provenance {
  objects: KubeObject[]
  gaps: Map<Kind, Gap>
}

const snapshotFile = z.object({
  context: text.optional(),
  createdAt: z.iso.datetime({offset: true}).optional(),
  kinds: z.record(text, z.enum(['read', 'forbidden', 'absent'])),
  skipped: z.array(z.object({code: text, message: text})),
  objects: z.array(z.record(text, z.unknown())),
  names: texts,
  specs: z.array(podSpec.extend({seccompAnnotations: labels.optional()})),
  labels: z.array(labels),
  owners: z.array(z.object({kind: text, name: text})),
  // Checked by hand, as there may be 150,000.
  pods: z.custom<unknown[]>(Array.isArray, REMEDY),
})

export function isSnapshot(document: Raw): boolean {
  return document.format === FORMAT
}

/** Gives each distinct value a number. */
class Table<T> {
  readonly values: T[] = []
  readonly #byIdentity = new Map<T, number>()
  readonly #byJson = new Map<string, number>()

  numberOf(value: T | undefined): number {
    if (value === undefined) return NONE
    return remember(this.#byIdentity, value, () =>
      remember(this.#byJson, JSON.stringify(value), () => this.values.push(value) - 1),
    )
  }
}

/** One JSON document, in pieces. Pods are rows of numbers into tables of what they share. */
export function* encodeSnapshot(cluster: Cluster, {context, createdAt, skipped}: Provenance): Iterable<string> {
  const tables = {names: new Table<string>(), specs: new Table(), labels: new Table(), owners: new Table()}
  const pods = [...cluster.pods()]
    .sort((a, b) => compareText(a.namespace, b.namespace) || compareText(a.name, b.name))
    .map((pod) => [
      pod.name,
      tables.names.numberOf(pod.namespace),
      tables.names.numberOf(pod.nodeName),
      tables.specs.numberOf(pod.spec),
      tables.labels.numberOf(pod.labels),
      tables.owners.numberOf(pod.owner),
      FLAGS.reduce((bits, flag, bit) => bits | (pod[flag] ? 1 << bit : 0), 0),
      tables.names.numberOf(pod.nominatedNodeName),
    ])
  const kinds = Object.fromEntries(KINDS.map((kind) => [kind, cluster.gaps.get(kind) ?? 'read']))
  const lists: Record<string, unknown[]> = {
    objects: KINDS.flatMap((kind): readonly unknown[] => (kind === 'Pod' ? [] : cluster.list(kind))),
    ...Object.fromEntries(Object.entries(tables).map(([field, {values}]) => [field, values])),
    pods,
  }
  yield JSON.stringify({format: FORMAT, version: VERSION, context, createdAt, kinds, skipped}).slice(0, -1)
  for (const [field, values] of Object.entries(lists)) {
    yield `,\n"${field}":[${values.map((value) => `\n${JSON.stringify(value)}`).join()}]`
  }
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
  const objects = file.objects.map((raw, index): KubeObject => {
    const kind = heldKindOf(raw)
    if (!kind || kind === 'Pod') throw new FieldError(['objects', index], 'is of no kind that a snapshot holds', REMEDY)
    try {
      return projectObject(kind, raw)
    } catch (error) {
      throw error instanceof FieldError ? error.under(['objects', index]) : error
    }
  })
  file.pods.forEach((row, index) => objects.push(decodePod(row, index, file)))
  const gaps = new Map<Kind, Gap>()
  for (const kind of KINDS) {
    const state = file.kinds[kind] ?? 'absent'
    if (state !== 'read') gaps.set(kind, state)
  }
  return {
    objects,
    gaps,
    skipped: file.skipped,
    context: file.context,
    createdAt: file.createdAt ? new Date(file.createdAt) : undefined,
  }
}

function checkVersion(version: unknown): void {
  if (version === VERSION) return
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

function decodePod(row: unknown, index: number, file: z.infer<typeof snapshotFile>): Pod {
  const damaged = () => new FieldError(['pods', index], 'is damaged', REMEDY)
  if (!Array.isArray(row) || typeof row[0] !== 'string' || typeof row[6] !== 'number') throw damaged()
  const required = <T>(table: T[], column: number): T => {
    const value = typeof row[column] === 'number' ? table[row[column]] : undefined
    if (value === undefined) throw damaged()
    return value
  }
  const optional = <T>(table: T[], column: number) => (row[column] === NONE ? undefined : required(table, column))
  const has = (flag: (typeof FLAGS)[number]) => (row[6] & (1 << FLAGS.indexOf(flag))) !== 0
  return {
    kind: 'Pod',
    namespace: required(file.names, 1),
    name: row[0],
    labels: required(file.labels, 4),
    spec: required(file.specs, 3),
    owner: optional(file.owners, 5),
    nodeName: optional(file.names, 2),
    nominatedNodeName: optional(file.names, 7),
    finished: false,
    terminating: has('terminating'),
    ready: has('ready'),
    static: has('static'),
    pinned: has('pinned'),
  }
}
