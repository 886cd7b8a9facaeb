import assert from 'node:assert/strict'
import {aNode, aPod, aReplica, aWorkload, fileOf} from '../support/objects.js'
import {report} from '../support/sysched.js'

const namesOf = (nodes) => nodes.map(({name}) => name).sort()
const apart = (term) => ({
  podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: 'kubernetes.io/hostname', ...term}]},
})

describe('score of an update', () => {
  const container = {ports: [{containerPort: 80, hostPort: 80}], resources: {requests: {cpu: '10'}}}

  it("does not collide with its own pods' ports, anti-affinity or resources, as a newcomer does", async () => {
    const spec = {container, affinity: apart({labelSelector: {matchLabels: {app: 'web'}}})}
    const snapshot = fileOf(aNode('a'), aReplica('web', 0, {node: 'a', ...spec}))
    const manifests = fileOf(aWorkload('web', spec), aWorkload('web-next', spec))
    const [own, other] = (await report(['score', manifests, '--snapshot', snapshot], {code: 1})).workloads
    assert.deepEqual([own.replaces, namesOf(own.nodes), other.replaces, other.nodes], [1, ['a'], 0, []])
  })

  it('has a template hash that no running pod shares', async () => {
    const snapshot = fileOf(aNode('a'), aReplica('old', 0, {node: 'a'}))
    const affinity = apart({labelSelector: {}, matchLabelKeys: ['pod-template-hash']})
    const [{nodes}] = (await report(['score', fileOf(aWorkload('web', {affinity})), '--snapshot', snapshot])).workloads
    assert.deepEqual(namesOf(nodes), ['a'])
  })

  it('reports a DaemonSet for the nodes that it would cover, and warns where its pod would wait', async () => {
    const tainted = (key) => ({taints: [{key, effect: 'NoSchedule'}]})
    const snapshot = fileOf(
      aNode('cordoned', {spec: {unschedulable: true, ...tainted('node.kubernetes.io/unschedulable')}}),
      aNode('reserved', {spec: tainted('gpu')}),
      aNode('small', {allocatable: {cpu: '1'}}),
      aPod('agent-x', {node: 'cordoned', owner: 'DaemonSet/agent', container}),
    )
    const manifest = fileOf(aWorkload('agent', {kind: 'DaemonSet', container}))
    const {workloads, warnings} = await report(['score', manifest, '--snapshot', snapshot])
    assert.deepEqual([workloads[0].replicas, namesOf(workloads[0].nodes)], [2, ['cordoned', 'small']])
    assert.match(warnings.find(({code}) => code === 'DaemonPodPending').message, /1 node .*small: 1 Insufficient cpu/)
  })
})
