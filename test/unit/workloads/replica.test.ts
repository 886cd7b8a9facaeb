import assert from 'node:assert/strict'
import {replicaOf} from '../../../src/workloads/replica.js'
import {anObject, opened} from '../../support/admission.js'
import {aPod, aWorkload} from '../../support/objects.js'

async function twoOfEach(manifests, objects) {
  const {workloads, cluster} = await opened(manifests, objects)
  const codes = []
  const pods = workloads.flatMap((one) => [0, 1].map((at) => replicaOf(one, at, cluster, ({code}) => codes.push(code))))
  return {pods, codes}
}

describe('replicaOf', () => {
  it('gives the replicas of namesakes distinct names, and each workload one spec', async () => {
    const unnamed = {...aPod('web'), metadata: {generateName: 'web-'}}
    const {pods} = await twoOfEach([aWorkload('web'), aWorkload('web', {kind: 'ReplicaSet'}), unnamed, unnamed])
    assert.equal(new Set(pods.map(({name}) => name)).size, 8)
    assert.equal(pods[0].spec, pods[1].spec)
  })

  it("keeps a bare Pod's name", async () => {
    assert.equal((await twoOfEach([aPod('web')])).pods[0].name, 'web')
  })

  it("gives a StatefulSet's ordinals the claims that exist", async () => {
    const set = aWorkload('db', {kind: 'StatefulSet'})
    Object.assign(set.spec, {ordinals: {start: 3}, volumeClaimTemplates: [{metadata: {name: 'data'}}]})
    const {pods, codes} = await twoOfEach([set], [anObject('v1', 'PersistentVolumeClaim', 'data-db-3')])
    const claims = pods.map(({name, spec}) => [name, spec.volumes?.[0].persistentVolumeClaim.claimName])
    assert.deepEqual(Object.fromEntries(claims), {'db-3': 'data-db-3', 'db-4': undefined})
    assert.deepEqual(codes, ['UnboundClaim'])
  })
})
