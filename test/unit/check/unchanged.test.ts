import assert from 'node:assert/strict'
import {aNode, aPod, aReplica, aWorkload} from '../../support/objects.js'
import {checked, on, rulesOf, TWO_NODES} from './checking.js'

const AT_ZERO = {maxAddedExs: 0}
const withNodeA = (options) => [aNode('a', options), ...TWO_NODES.slice(1)]
const CORDONED = withNodeA({spec: {unschedulable: true}})
const small = {profile: 'small'}
const requesting = (cpu) => ({container: {resources: {requests: {cpu}}}})

describe('check: an unchanged workload', () => {
  const owned = (name, owner) => aPod(name, {node: 'a', owner, labels: {app: 'web'}, ...small})
  const asStored = {
    schedulerName: 'default-scheduler',
    priority: 0,
    volumes: [{name: 'kube-api-access-x', projected: {}}],
    tolerations: [{key: 'node.kubernetes.io/not-ready', operator: 'Exists', effect: 'NoExecute'}],
    container: {securityContext: {}, resources: {requests: {cpu: '500m'}}},
  }
  const shapes = [
    [
      'Deployment',
      aWorkload('web', {...small, ...requesting(0.5)}),
      aReplica('web', 0, {node: 'a', ...small, ...asStored}),
    ],
    ['StatefulSet', aWorkload('web', {kind: 'StatefulSet', ...small}), owned('web-0', 'StatefulSet/web')],
    [
      'DaemonSet',
      aWorkload('web', {kind: 'DaemonSet', ...small, ...on('a')}),
      aPod('web-a', {node: 'a', owner: 'DaemonSet/web', labels: {app: 'web'}, ...small, ...on('a')}),
    ],
    ['Pod', aPod('web', small), aPod('web', {node: 'a', ...small})],
  ]
  for (const [kind, manifest, running] of shapes) {
    it(`passes at 0 as a ${kind} on a node that is cordoned and down, with a warning`, async () => {
      const cluster = [...withNodeA({spec: {unschedulable: true}, ready: 'Unknown'}), running]
      const report = await checked(manifest, cluster, AT_ZERO)
      assert.deepEqual(rulesOf(report), [])
      assert.deepEqual(report.workloads[0].placements, [{node: 'a', replicas: 1}])
      assert.ok(report.warnings.some(({code}) => code === 'KeptOnClosedNode'))
    })
  }

  for (const [name, change] of [
    ['request', requesting(2)],
    ['label', {labels: {app: 'web', tier: 'front'}}],
    ['node selector', on('b')],
    ['user namespace', {hostUsers: false}],
    ['replica', {replicas: 2}],
  ]) {
    it(`must find another node for a new ${name}`, async () => {
      const cluster = [...CORDONED, aReplica('web', 0, {node: 'a', ...small})]
      const report = await checked(aWorkload('web', {...small, ...change}), cluster, AT_ZERO)
      assert.equal(report.workloads[0].addedExs, 3)
    })
  }

  it('has its containers judged on the node that it keeps', async () => {
    const measure = {seccompDefault: [{key: 'kubernetes.io/hostname', operator: 'In', values: ['b']}]}
    const report = await checked(aPod('web'), [...CORDONED, aPod('web', {node: 'a'})], {measure})
    assert.deepEqual(rulesOf(report), ['unconfined'])
  })

  const db = aWorkload('db', {profile: 'large'})
  const withDb = [...TWO_NODES, aReplica('db', 0, {node: 'a', profile: 'large'})]

  it('is met by a later workload where it runs, though a cheaper node is free', async () => {
    const {workloads} = await checked([db, aWorkload('web', {...small, ...on('a')})], withDb)
    assert.deepEqual(
      workloads.map(({addedExs}) => addedExs),
      [0, 3],
    )
  })

  it('does not drag along a workload with an affinity to it', async () => {
    const term = {labelSelector: {matchLabels: {app: 'db'}}, topologyKey: 'kubernetes.io/hostname'}
    const spec = {...small, affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [term]}}}
    const cluster = [...withDb, aReplica('web', 0, {node: 'a', ...spec})]
    assert.deepEqual(rulesOf(await checked([db, aWorkload('web', spec)], cluster, AT_ZERO)), [])
  })
})
