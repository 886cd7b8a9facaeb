// How a snapshot stores pods. Each level names what it shares by a number into the table before it:
// the fields of specs, the specs, the templates (all that replicas have in common), and the pods, node by node.
import * as z from 'zod'
import {under} from '../errors/field-error.js'
import {decode, expectUses} from '../kube/decode.js'
import {labels, type Labels} from '../kube/fields.js'
import {compareText} from '../kube/order.js'
import {podSpec, type PodSpec} from '../kube/pod-spec.js'
import type {Owner, Pod} from '../kube/pod.js'
import {isMap} from '../kube/raw.js'
import {remember} from '../kube/remember.js'
import {imagesOf, restoreImages, withoutImages} from './snapshot-images.js'
import {damaged, entryOf, isLabels, longList, Table} from './snapshot-tables.js'

/** A pod's flags are a sum of these. Stored files depend on the values. */
const [TERMINATING, READY, STATIC, PINNED, SCC_DEFAULTED] = [1, 2, 4, 8, 16]

const specFieldSchemas = Object.entries({...podSpec.shape, seccompAnnotations: labels})

export const storedPods = z.object({
  specFields: z.object(Object.fromEntries(specFieldSchemas.map(([field]) => [field, longList.optional()]))),
  specs: longList,
  templates: longList,
  pods: longList,
})
type StoredPods = z.infer<typeof storedPods>

/** The pods of one node, or those that are nominated to one. */
interface Group {
  node?: string | null
  nominated?: string | null
  names: unknown[]
  templates: unknown[]
  flags: unknown[]
}

interface Template {
  namespace: string
  spec: PodSpec
  labels: Labels
  owner?: Owner
}

export function encodePods(pods: readonly Pod[]): StoredPods {
  const [fields, specs, templates] = [new Map<string, Table>(), new Table(), new Table()]
  const specNumbers = new Map<PodSpec, number>()
  const numberSpec = (spec: PodSpec) => {
    const present = Object.entries(withoutImages(spec)).filter(([, value]) => value !== undefined)
    const numbered = present.map(([field, value]) => [
      field,
      remember(fields, field, () => new Table()).numberOf(value),
    ])
    return specs.numberOf({...Object.fromEntries(numbered), images: imagesOf(spec)})
  }

  const groups: Group[] = []
  for (const pod of pods.toSorted(byPlace)) {
    const {nodeName: node, nominatedNodeName: nominated, namespace, labels, owner} = pod
    let group = groups.at(-1)
    if (!group || group.node !== node || group.nominated !== nominated) {
      groups.push((group = {node, nominated, names: [], templates: [], flags: []}))
    }
    const spec = remember(specNumbers, pod.spec, numberSpec)
    group.names.push(pod.name)
    group.templates.push(templates.numberOf([namespace, spec, labels, ...(owner ? [owner.kind, owner.name] : [])]))
    group.flags.push(
      (pod.terminating ? TERMINATING : 0) +
        (pod.ready ? READY : 0) +
        (pod.static ? STATIC : 0) +
        (pod.pinned ? PINNED : 0) +
        (pod.sccDefaulted ? SCC_DEFAULTED : 0),
    )
  }
  const specFields = Object.fromEntries([...fields].map(([field, {values}]) => [field, values]))
  return {specFields, specs: specs.values, templates: templates.values, pods: groups}
}

function byPlace(a: Pod, b: Pod): number {
  return (
    compareText(a.nodeName ?? '', b.nodeName ?? '') ||
    compareText(a.nominatedNodeName ?? '', b.nominatedNodeName ?? '') ||
    compareText(a.namespace, b.namespace) ||
    compareText(a.name, b.name)
  )
}

/** Throws a FieldError. */
export function decodePods(stored: StoredPods, hasImagesApart: boolean): Pod[] {
  const fields = decodeFields(stored.specFields)
  const specs = stored.specs.map((row, index) => decodeSpec(row, fields, hasImagesApart) ?? damaged(['specs', index]))
  const templates = stored.templates.map((row, index) => decodeTemplate(row, specs) ?? damaged(['templates', index]))
  const pods: Pod[] = []
  stored.pods.forEach((group, index) => {
    if (!isGroup(group)) return damaged(['pods', index])
    for (let row = 0; row < group.templates.length || row < group.names.length; row++) {
      const name = group.names[row]
      const template = entryOf(templates, group.templates[row])
      const flags = group.flags[row]
      if (typeof name !== 'string' || typeof flags !== 'number' || !template) return damaged(['pods', index])
      const pod: Pod = {
        kind: 'Pod',
        namespace: template.namespace,
        name,
        labels: template.labels,
        spec: template.spec,
        owner: template.owner,
        nodeName: group.node ?? undefined,
        nominatedNodeName: group.nominated ?? undefined,
        finished: false,
        terminating: (flags & TERMINATING) !== 0,
        ready: (flags & READY) !== 0,
        static: (flags & STATIC) !== 0,
        pinned: (flags & PINNED) !== 0,
      }
      pods.push(flags & SCC_DEFAULTED ? {...pod, sccDefaulted: true} : pod)
    }
  })
  return pods
}

function isGroup(row: unknown): row is Group {
  if (!isMap(row)) return false
  const {node, nominated, names, templates, flags} = row
  return (
    typeof (node ?? '') === 'string' &&
    typeof (nominated ?? '') === 'string' &&
    [names, templates, flags].every(Array.isArray)
  )
}

/** Value by value, so that the schema of a long table gets compiled. */
function decodeFields(tables: StoredPods['specFields']): Map<string, unknown[]> {
  const decodeTable = (field: string, schema: z.ZodType) => {
    const values = tables[field] ?? []
    expectUses(schema, values.length)
    return values.map((value, index) => under(['specFields', field, index], () => decode(schema, value)))
  }
  return new Map(specFieldSchemas.map(([field, schema]) => [field, decodeTable(field, schema)]))
}

function decodeSpec(row: unknown, fields: Map<string, unknown[]>, hasImagesApart: boolean): PodSpec | undefined {
  if (!isMap(row) || row.containers === undefined) return undefined
  const spec: Record<string, unknown> = {}
  for (const field in row) {
    if (field === 'images' && hasImagesApart) continue
    spec[field] = entryOf(fields.get(field) ?? [], row[field])
    if (spec[field] === undefined) return undefined
  }
  const decoded = spec as unknown as PodSpec
  return !hasImagesApart || restoreImages(decoded, row.images) ? decoded : undefined
}

function decodeTemplate(row: unknown, specs: PodSpec[]): Template | undefined {
  if (!Array.isArray(row)) return undefined
  const [namespace, number, labels, kind, name] = row as unknown[]
  const spec = entryOf(specs, number)
  const owner = typeof kind === 'string' && typeof name === 'string' ? {kind, name} : undefined
  if (typeof namespace !== 'string' || !spec || !isLabels(labels) || row.length !== (owner ? 5 : 3)) return undefined
  return {namespace, spec, labels, owner}
}
