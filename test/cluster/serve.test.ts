import assert from 'node:assert/strict'
import {readFileSync} from 'node:fs'
import {setTimeout as sleep} from 'node:timers/promises'
import {isDeepStrictEqual} from 'node:util'
import {loadAll} from 'js-yaml'

import {aNode, aPod, aProfile, runtimeDefault, SPO} from '../support/objects.js'
import {startServe} from '../support/serve.js'
import {report, ROOT, sysched} from '../support/sysched.js'
import {startControlPlane} from './support/control-plane.js'
import {waitFor} from './support/processes.js'
import {spoCrds} from './support/spo.js'

const example = (name) => `${ROOT}examples/serve/${name}.yaml`
const ROLE = loadAll(readFileSync(example('rbac'), 'utf8')).find(({kind}) => kind === 'ClusterRole')
const ACCOUNT = 'system:serviceaccount:sysched:sysched'
const PATIENCE_MS = 30_000

describe('serve on a live cluster', () => {
  let plane, flags, server

  const isReady = async (one) => (await one.get('/readyz')).status === 200

  async function servedNodes(one) {
    return Object.fromEntries(Object.entries(await one.metrics()).filter(([series]) => series.startsWith('node_')))
  }

  /** Waits until the served model equals a fresh list, and gives its figures. */
  async function converged(one = server) {
    const {nodes} = await report(['nodes', '--kubeconfig', plane.kubeconfig])
    const figuresOf = (node) =>
      ['exs', 'syscalls', 'pods'].map((key) => [`node_${key}{node="${node.name}"}`, node[key]])
    const fresh = Object.fromEntries(nodes.flatMap(figuresOf))
    const isEqual = async () => (await isReady(one)) && isDeepStrictEqual(await servedNodes(one), fresh)
    await waitFor('the model', isEqual, PATIENCE_MS).catch(async (error) => {
      assert.deepEqual(await servedNodes(one), fresh, one.log())
      throw error
    })
    return fresh
  }

  /** Gives the account the example's rights, less one verb on one resource. */
  async function withhold(verb = 'watch', resource?) {
    const rules = ROLE.rules.flatMap((rule) =>
      rule.resources.map((one) => ({
        ...rule,
        resources: [one],
        verbs: rule.verbs.filter((each) => each !== verb || one !== resource),
      })),
    )
    await plane.request('PATCH', `/apis/rbac.authorization.k8s.io/v1/clusterroles/${ROLE.metadata.name}`, {rules})
    const spec = {user: ACCOUNT, resourceAttributes: {verb, resource: resource ?? 'pods'}}
    await waitFor('the rights', async () => {
      const {body} = await plane.request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', {spec})
      return body.status.allowed === (resource === undefined)
    })
  }

  before(async () => {
    plane = await startControlPlane()
    await plane.kubectl(['apply', '--validate=strict', '-f', example('rbac')])
    await withhold()
    await plane.create([aNode('a'), aNode('b'), aPod('web', {node: 'a', profile: 'web'})])
    flags = ['--kubeconfig', plane.kubeconfig, '--as', ACCOUNT]
    server = await startServe([...flags, '--stale-after', '200ms'])
  })
  after(async () => {
    await server?.stop()
    await plane?.stop()
  })

  it('has an example Deployment that passes strict validation and the restricted standard', async () => {
    const output = await plane.kubectl([
      'apply',
      '--validate=strict',
      '--warnings-as-errors',
      '-f',
      example('deployment'),
    ])
    assert.equal(output.match(/ created$/gm).length, 3)
  })

  it('follows pods and nodes as they come and go', async () => {
    const more = [aNode('c'), aPod('db', {node: 'a', securityContext: runtimeDefault}), aPod('job', {node: 'b'})]
    await converged()
    await plane.create(more)
    assert.ok((await converged())['node_exs{node="a"}'] > 0)
    await plane.request('PATCH', '/api/v1/namespaces/default/pods/job/status', {status: {phase: 'Succeeded'}})
    await plane.remove(more.slice(0, 2))
    assert.equal((await converged())['node_pods{node="b"}'], 0)
    assert.deepEqual(
      Object.keys(await server.metrics()).filter((series) => /node="c"|^unread_kind/.test(series)),
      [],
    )
  })

  it('follows SPO as it is installed, edited, replaced by another version and removed', async () => {
    const syscalls = async () => (await converged())['node_syscalls{node="a"}']
    const unconfined = await syscalls()
    await plane.create(spoCrds('namespaced-v1beta1'))
    await plane.create([aProfile('web', ['read', 'write'], {namespace: 'default'})])
    assert.equal(await syscalls(), 2)

    const {spec} = aProfile('web', ['read'])
    await plane.request('PATCH', `/apis/${SPO}/v1beta1/namespaces/default/seccompprofiles/web`, {spec})
    assert.equal(await syscalls(), 1)

    await plane.remove(spoCrds('namespaced-v1beta1'))
    await plane.create(spoCrds('v1'))
    await plane.create([aProfile('web', ['read', 'write', 'bpf'])])
    assert.equal(await syscalls(), 3)

    await plane.remove(spoCrds('v1'))
    assert.equal(await syscalls(), unconfined)
  })

  for (const verb of ['list', 'watch']) {
    it(`exits 3 when it may not ${verb} pods`, async () => {
      await withhold(verb, 'pods')
      const {code, stderr} = await sysched(['serve', '--port', '0', ...flags])
      await withhold()
      assert.equal(code, 3)
      assert.match(stderr, new RegExp(`Error: .* may not ${verb} pods`))
    })
  }

  it('goes without a forbidden optional kind until it is allowed', async () => {
    await withhold('list', 'limitranges')
    const limited = await startServe(flags)
    try {
      await converged(limited)
      assert.equal((await limited.metrics())['unread_kind{kind="LimitRange"}'], 1)
      assert.match(limited.log(), /may not list limitranges/)
      await withhold()
      await limited.logged(/LimitRanges can now be read/)
      assert.equal((await limited.metrics())['unread_kind{kind="LimitRange"}'], undefined)
    } finally {
      await limited.stop()
    }
  })

  it('fails readiness while the API server is away, and equals a fresh list after its restart under churn', async () => {
    await plane.create([...spoCrds('v1'), aPod('doomed', {node: 'b'})])
    await plane.create([aProfile('web', ['read'])])
    await converged()
    let isChurning = true
    const churn = async () => {
      for (let i = 0; isChurning; i++) {
        const pod = aPod(`churn-${i}`, {node: 'ab'[i % 2], profile: i % 3 ? 'web' : undefined})
        await plane.request('POST', '/api/v1/namespaces/default/pods', pod).catch(() => {})
        const old = `/api/v1/namespaces/default/pods/churn-${i - 7}`
        await plane.request('DELETE', old, {gracePeriodSeconds: 0}).catch(() => {})
        await sleep(20)
      }
    }
    const churning = churn()
    await sleep(300)
    await plane.stopApiServer()
    const late = await startServe(flags)
    try {
      await waitFor('readiness to fail', async () => !(await isReady(server)), PATIENCE_MS)
      assert.match((await server.get('/readyz')).text, /stale\. .*127\.0\.0\.1/)
      assert.equal((await server.get('/healthz')).status, 200)
      assert.match((await late.get('/readyz')).text, /not synced yet/)

      // Paused, the server is sure to miss the deletion.
      process.kill(server.pid, 'SIGSTOP')
      await plane.restartApiServer()
      await plane.remove([aPod('doomed')])
      process.kill(server.pid, 'SIGCONT')
      await sleep(1000)
      isChurning = false
      await churning
      await converged()
      await converged(late)
    } finally {
      isChurning = false
      process.kill(server.pid, 'SIGCONT')
      assert.equal(await late.stop(), 0)
    }
  })
})
