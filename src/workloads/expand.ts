import {createHash} from 'node:crypto'
import * as z from 'zod'
import {formatLocation} from '../errors/errors.js'
import {FieldError, formatPath, formatValue, type FieldPath} from '../errors/field-error.js'
import {nearest} from '../errors/suggest.js'
import type {Warn} from '../errors/warnings.js'
import {decode, refuseUnrendered} from '../kube/decode.js'
import {count, labels, labelSelector, text} from '../kube/fields.js'
import {apiVersionOf, describeRaw, isMap, typeOf, valueAt, type Raw} from '../kube/raw.js'
import {controlled, CONTROLLERS, type Controller} from './controllers.js'
import {checkPodKeys} from './key-checks.js'
import {readPod} from './read-pod.js'
import {reading, type Manifest, type Workload} from './workload.js'

interface PodSource {
  group: string
  version: string
  kind: string
  template: FieldPath
  replicas?: FieldPath
}

const TEMPLATE = ['spec', 'template']
const REPLICAS = ['spec', 'replicas']

const BUILT_IN: PodSource[] = [
  {group: '', version: 'v1', kind: 'Pod', template: []},
  {group: '', version: 'v1', kind: 'ReplicationController', template: TEMPLATE, replicas: REPLICAS},
  {group: 'apps', version: 'v1', kind: 'Deployment', template: TEMPLATE, replicas: REPLICAS},
  {group: 'apps', version: 'v1', kind: 'ReplicaSet', template: TEMPLATE, replicas: REPLICAS},
  {group: 'apps', version: 'v1', kind: 'StatefulSet', template: TEMPLATE, replicas: REPLICAS},
  {group: 'apps', version: 'v1', kind: 'DaemonSet', template: TEMPLATE},
  {group: 'batch', version: 'v1', kind: 'Job', template: TEMPLATE, replicas: ['spec', 'parallelism']},
  {
    group: 'batch',
    version: 'v1',
    kind: 'CronJob',
    template: ['spec', 'jobTemplate', ...TEMPLATE],
    replicas: ['spec', 'jobTemplate', 'spec', 'parallelism'],
  },
]

const identity = z.object({
  metadata: z.object({name: text.optional(), generateName: text.optional(), namespace: text.optional()}),
})

/** The workloads among the manifests, in input order. */
export function expandWorkloads(manifests: readonly Manifest[], defaultNamespace: string, warn: Warn): Workload[] {
  return manifests.flatMap((manifest) =>
    reading(manifest, () => {
      const source = podSourceOf(manifest.value)
      if (source) return [readWorkload(manifest, source, defaultNamespace, warn)]
      if (holdsContainers(manifest.value)) {
        const message = `${formatLocation(manifest.locate())}: ${describeRaw(manifest.value)} holds containers, but is no workload that sysched knows. It is not judged.`
        warn({code: 'SkippedWorkload', message})
      }
      return []
    }),
  )
}

function podSourceOf(object: Raw): PodSource | undefined {
  const {group, version, kind} = typeOf(object)
  const exact = BUILT_IN.find((source) => source.kind === kind && source.group === group && source.version === version)
  // A group with a dot is somebody's own, and may reuse a built-in kind's name.
  if (exact || group.includes('.')) return exact
  const meant = BUILT_IN.find((source) => source.kind === kind)
  if (meant)
    throw new FieldError(
      ['apiVersion'],
      `is ${formatValue(object.apiVersion)}, which serves no ${kind}`,
      `Use ${apiVersionOf(meant)}.`,
    )
  const [slip] = nearest(
    kind,
    BUILT_IN.map((source) => source.kind),
  )
  if (slip) throw new FieldError(['kind'], `is ${formatValue(kind)}`, `Did you mean ${slip}?`)
  return undefined
}

function readWorkload(manifest: Manifest, source: PodSource, defaultNamespace: string, warn: Warn): Workload {
  const {value} = manifest
  const {metadata} = decode(identity, value)
  for (const [field, given] of Object.entries(metadata)) refuseUnrendered(['metadata', field], given)
  const name = metadata.name || metadata.generateName
  if (!name) throw new FieldError(['metadata', 'name'], 'is missing', 'Give the object a name or a generateName.')
  const namespace = metadata.namespace || defaultNamespace

  for (const path of checkPodKeys(value, [...source.template, 'spec'])) {
    const message = `${formatLocation(manifest.locate(path))}: ${describeRaw(value)}: ${formatPath(path)} is not a field that sysched knows, and is ignored.`
    warn({code: 'UnknownField', message})
  }
  const at = <T>(path: FieldPath, read: (found: unknown) => T): T => {
    try {
      return read(valueAt(value, path))
    } catch (error) {
      throw error instanceof FieldError ? error.under(path) : error
    }
  }
  const {kind} = source
  const revision = `a${createHash('sha256').update(`${kind}/${namespace}/${name}`).digest('hex').slice(0, 9)}`
  const pod = {kind: 'Pod' as const, namespace, name, ...at(source.template, readPod)}
  const marks = (CONTROLLERS as Record<string, Controller>)[kind]?.(name, revision) ?? {owner: {kind, name}}
  return {
    apiVersion: apiVersionOf(source),
    labels: at(['metadata', 'labels'], (found) => decode(labels.optional(), found)) ?? {},
    revision,
    stateful: kind === 'StatefulSet' ? {firstOrdinal: 0, claimTemplates: []} : undefined,
    admission: {steps: []},
    kind,
    namespace,
    name,
    manifest,
    templatePath: source.template,
    generated: !metadata.name,
    replicas: (source.replicas && at(source.replicas, (found) => decode(count.optional(), found))) ?? 1,
    selector: at(['spec', 'selector'], (found) =>
      kind === 'ReplicationController'
        ? {matchLabels: decode(labels.optional(), found)}
        : decode(labelSelector.optional(), found),
    ),
    pod: kind === 'Pod' ? pod : controlled(pod, marks),
  }
}

function holdsContainers(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(holdsContainers)
  return isMap(value) && (Array.isArray(value.containers) || Object.values(value).some(holdsContainers))
}
