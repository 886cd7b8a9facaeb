import assert from 'node:assert/strict'
import {ownPods} from '../../../src/cluster/own-pods.js'
import {describeWorkload, workloadOf} from '../../../src/kube/owners.js'
import {aCluster, aPod, aReplica, compact} from '../../support/objects.js'

describe("a pod's workload", () => {
  const cases = [
    [undefined, {}, 'Pod default/p'],
    ['Node/n', {}, 'Pod default/p'],
    ['StatefulSet/db', {}, 'StatefulSet default/db'],
    ['ReplicaSet/web-api-5d4f8', {'pod-template-hash': '5d4f8'}, 'Deployment default/web-api'],
    ['ReplicaSet/web-api', {}, 'ReplicaSet default/web-api'],
    ['ReplicaSet/web-77c', {'rollouts-pod-template-hash': '77c'}, 'Rollout default/web'],
    ['Job/report-29461320', {}, 'CronJob default/report'],
    ['Job/backup-20260131', {}, 'Job default/backup-20260131'],
    ['Job/migrate-7', {}, 'Job default/migrate-7'],
  ]
  for (const [owner, labels, want] of cases) {
    it(`is ${want} for the owner ${owner}`, () => {
      assert.equal(describeWorkload(workloadOf(compact(aPod('p', {owner, labels})))), want)
    })
  }
})

describe("a workload's own pods", () => {
  const pods = [
    aReplica('web', 1),
    aReplica('web', 2, {namespace: 'shop'}),
    aReplica('web-api', 1, {labels: {app: 'web'}}),
    aPod('web', {labels: {app: 'web'}}),
    aPod('web-0', {owner: 'StatefulSet/web', labels: {app: 'web'}}),
  ]
  for (const [kind, want] of Object.entries({
    Deployment: ['web-5d4f8-1'],
    StatefulSet: ['web-0'],
    Pod: ['web'],
    Job: [],
  })) {
    it(`leave out the namesakes and lookalikes of a ${kind}`, () => {
      const workload = {kind, namespace: 'default', name: 'web', selector: {matchLabels: {app: 'web'}}}
      assert.deepEqual(
        ownPods(aCluster(pods), workload).map(({name}) => name),
        want,
      )
    })
  }
})
