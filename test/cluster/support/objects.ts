import {waitFor} from './processes.js'

const PARALLEL_REQUESTS = 32
const MERGE_PATCH = 'application/merge-patch+json'
const CRD = 'CustomResourceDefinition'
// What others depend on goes first, and what could refuse the others goes last.
const STAGES = {
  [CRD]: 0,
  Namespace: 0,
  PriorityClass: 0,
  RuntimeClass: 0,
  Role: 1,
  ClusterRole: 1,
  ServiceAccount: 1,
  LimitRange: 1,
  ResourceQuota: 3,
  MutatingWebhookConfiguration: 3,
  ValidatingWebhookConfiguration: 3,
  ValidatingAdmissionPolicyBinding: 3,
}
const USUAL_STAGE = 2

/** Creates and removes objects of any kind through `request(method, path, body, contentType)`. */
export function objectStore(request) {
  const discovered = new Map()

  async function resourcesOf(apiVersion) {
    if (!discovered.has(apiVersion)) discovered.set(apiVersion, request('GET', rootOf(apiVersion)))
    return (await discovered.get(apiVersion)).body.resources ?? []
  }

  async function locate({apiVersion, kind, metadata}) {
    const resources = await resourcesOf(apiVersion)
    const resource = resources.find((entry) => entry.kind === kind && !entry.name.includes('/'))
    if (!resource) return undefined
    const scope = resource.namespaced ? `/namespaces/${metadata.namespace ?? 'default'}` : ''
    const hasStatus = resources.some(({name}) => name === `${resource.name}/status`)
    return {collection: `${rootOf(apiVersion)}${scope}/${resource.name}`, hasStatus}
  }

  async function createOne(object) {
    const place = await locate(object)
    if (!place) throw new Error(`The server does not serve ${object.apiVersion} ${object.kind}.`)
    const {resourceVersion, uid, ...metadata} = object.metadata
    let response = await request('POST', place.collection, {...object, metadata})
    // Some namespaces are there from the start.
    if (response.status === 409 && object.kind === 'Namespace') {
      response = await request('PATCH', `${place.collection}/${metadata.name}`, {metadata}, MERGE_PATCH)
    }
    const created = accepted(response, object)
    if (object.kind === CRD) await untilServed(object, true)
    if (!object.status || !place.hasStatus || object.kind === CRD) return created
    const path = `${place.collection}/${created.metadata.name}/status`
    return accepted(await request('PATCH', path, {status: object.status}, MERGE_PATCH), object)
  }

  async function removeOne(object) {
    const place = await locate(object)
    if (!place) return
    const path = `${place.collection}/${object.metadata.name}`
    const response = await request('DELETE', path, {gracePeriodSeconds: 0, propagationPolicy: 'Background'})
    if (response.status === 404) return
    const {metadata} = accepted(response, object)
    // A CRD's finalizer is the API server's own, and removes the stored objects.
    if (object.kind === CRD) {
      await waitFor(`${path} to go`, async () => (await request('GET', path)).status === 404)
      return untilServed(object, false)
    }
    if (metadata?.finalizers) await request('PATCH', path, {metadata: {finalizers: null}}, MERGE_PATCH)
    if (object.kind === 'Namespace') {
      await request('PUT', `${path}/finalize`, {apiVersion: 'v1', kind: 'Namespace', metadata: {name: metadata.name}})
    }
  }

  async function untilServed({spec: {group, names, versions}}, wanted) {
    for (const {name: version} of versions.filter(({served}) => served)) {
      await waitFor(`discovery of ${names.plural} to settle`, async () => {
        const root = rootOf(`${group}/${version}`)
        const [index, listing] = await Promise.all([request('GET', '/apis'), request('GET', root)])
        const isListed = listing.body.resources?.some(({name}) => name === names.plural) ?? false
        if (!wanted) return !isListed
        const isIndexed = index.body.groups.some(
          (entry) => entry.name === group && entry.versions.some((served) => served.version === version),
        )
        return isListed && isIndexed && (await request('GET', `${root}/${names.plural}?limit=1`)).status === 200
      })
    }
  }

  async function inStages(objects, stages, action) {
    const results = new Array(objects.length)
    for (const stage of stages) {
      discovered.clear()
      const queue = [...objects.entries()].filter(([, {kind}]) => (STAGES[kind] ?? USUAL_STAGE) === stage).values()
      const work = async () => {
        for (const [index, object] of queue) results[index] = await action(object)
      }
      await Promise.all(Array.from({length: PARALLEL_REQUESTS}, work))
    }
    return results
  }

  return {
    /** Resolves to the objects as stored, in the order given. */
    create: (objects) => inStages(objects, [0, 1, 2, 3], createOne),
    remove: async (objects) => void (await inStages(objects, [3, 2, 1, 0], removeOne)),
  }
}

const rootOf = (apiVersion) => (apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`)

function accepted({status, body}, {kind, metadata}) {
  if (status >= 300) throw new Error(`${kind}/${metadata.name}: HTTP ${status}: ${body.message ?? body}`)
  return body
}
