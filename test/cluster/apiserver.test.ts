import assert from 'node:assert/strict'

import {statusMessage} from '../../src/apiserver/client.js'
import {connect} from '../../src/apiserver/connect.js'
import {Discovery, resourcePath} from '../../src/apiserver/discovery.js'
import {listAll} from '../../src/apiserver/list.js'
import {startControlPlane} from './support/control-plane.js'
import {SPO_GROUP, spoCrds} from './support/spo.js'

const aPod = (name, namespace, labels = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  // Enough that a full page is over the size from which the server compresses.
  metadata: {name, namespace, labels, annotations: {padding: 'x'.repeat(4000)}},
  spec: {containers: [{name: 'app', image: 'app'}]},
})

describe('reading a real API server', () => {
  const names = Array.from({length: 60}, (_, index) => `pod-${String(index).padStart(2, '0')}`)
  let plane, client, pods

  before(async () => {
    plane = await startControlPlane()
    await plane.create([
      ...names.map((name) => aPod(name, 'shop')),
      {...aPod('other', 'default', {app: 'other'}), status: {phase: 'Succeeded'}},
      {apiVersion: 'v1', kind: 'Namespace', metadata: {name: 'shop'}},
    ])
    client = await connect({kubeconfig: plane.kubeconfig, warn() {}})
    pods = await new Discovery(client).find('', 'Pod')
  })
  after(async () => {
    client?.close()
    await plane?.stop()
  })

  async function list(resource, options, from = client) {
    const items = []
    const result = await listAll(from, resource, {item: (raw) => items.push(raw), restart: assert.fail}, options)
    return {...result, items, names: items.map(({metadata}) => metadata.name)}
  }

  for (const pageSize of [7, 60, undefined]) {
    it(`lists every pod once, with its type, in pages of ${pageSize ?? 'the default size'}`, async () => {
      const listed = await list(pods, {namespace: 'shop', pageSize})
      assert.deepEqual(listed.names, names)
      assert.deepEqual(new Set(listed.items.map(({apiVersion, kind}) => `${apiVersion} ${kind}`)), new Set(['v1 Pod']))
    })
  }

  it('lists by label and by field', async () => {
    assert.deepEqual((await list(pods, {labelSelector: 'app in (other)'})).names, ['other'])
    assert.deepEqual((await list(pods, {fieldSelector: 'status.phase!=Succeeded', pageSize: 25})).names, names)
  })

  it('names what the user may not list', async () => {
    const viewer = await connect({kubeconfig: plane.viewerKubeconfig, warn() {}})
    const message = /Context "local" may not list pods across the cluster.*User "viewer"/
    await assert.rejects(list(pods, {}, viewer), {code: 'ListForbidden', exitCode: 3, message})
    viewer.close()
  })

  it("streams a watch from a list's resourceVersion", async () => {
    const {resourceVersion} = await list(pods)
    const late = aPod('late', 'default')
    await plane.create([late])
    await plane.remove([late])
    const {body} = await client.stream({path: resourcePath(pods), query: {watch: 'true', resourceVersion}})
    let events = ''
    for await (const chunk of body) {
      events += chunk
      if (events.includes('\n')) break
    }
    const {type, object} = JSON.parse(events.split('\n')[0])
    assert.deepEqual([type, object.metadata.name], ['ADDED', 'late'])
  })

  it("gives a refusal as an answer, with the server's message", async () => {
    const response = await client.request({path: resourcePath(pods, {namespace: 'shop', name: 'absent'})})
    assert.deepEqual([response.status, statusMessage(response)], [404, 'pods "absent" not found'])
  })

  it("passes on the server's warnings", async () => {
    const path = resourcePath(pods, {namespace: 'shop'})
    const body = {...aPod('new', 'shop'), one: 1, two: 2}
    const {warnings} = await client.request({method: 'POST', path, query: {dryRun: 'All'}, body})
    assert.deepEqual(warnings, ['unknown field "one"', 'unknown field "two"'])
  })

  const generations = [
    {generation: 'namespaced-v1beta1', version: 'v1beta1', namespaced: true, bindingVersion: 'v1alpha1'},
    {generation: 'cluster-v1beta1', version: 'v1beta1', namespaced: false, bindingVersion: 'v1alpha1'},
    {generation: 'v1', version: 'v1', namespaced: false, bindingVersion: 'v1'},
  ]
  for (const {generation, version, namespaced, bindingVersion} of generations) {
    it(`discovers and lists the profiles of SPO ${generation}`, async () => {
      const kind = 'SeccompProfile'
      const discovery = new Discovery(client)
      assert.equal(await discovery.find(SPO_GROUP, kind), undefined)
      const profiles = ['a', 'b', 'c'].map((name) => ({apiVersion: `${SPO_GROUP}/${version}`, kind, metadata: {name}}))
      await plane.create([...profiles, ...spoCrds(generation)])
      assert.equal(await discovery.find(SPO_GROUP, kind), undefined)

      discovery.forget()
      const resource = await discovery.find(SPO_GROUP, kind)
      assert.deepEqual(resource, {group: SPO_GROUP, version, kind, plural: 'seccompprofiles', namespaced})
      assert.equal((await discovery.find(SPO_GROUP, 'ProfileBinding')).version, bindingVersion)
      assert.equal((await discovery.find(SPO_GROUP, kind, 'v1beta1')).version, 'v1beta1')
      assert.equal(await discovery.find(SPO_GROUP, kind, 'v1alpha1'), undefined)
      assert.deepEqual((await list(resource, {pageSize: 2})).names, ['a', 'b', 'c'])
      await plane.remove(spoCrds(generation))
    })
  }

  it('waits out a restart of the API server in the middle of a list', async () => {
    const patient = await connect({kubeconfig: plane.kubeconfig, requestTimeoutMs: 90_000, warn() {}})
    const seen = []
    let restarted
    const item = ({metadata}) => {
      restarted ??= plane.restartApiServer()
      seen.push(metadata.name)
    }
    await listAll(patient, pods, {item, restart: () => seen.splice(0)}, {namespace: 'shop', pageSize: 1})
    await restarted
    patient.close()
    assert.deepEqual(seen, names)
  })
})
