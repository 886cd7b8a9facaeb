import assert from 'node:assert/strict'
import {progressOf} from '../../../src/services/apply/progress.js'
import {aPod, aWorkload} from '../../support/objects.js'

const pod = (name, revision, options) =>
  aPod(name, {node: 'a', labels: {'controller-revision-hash': revision}, ...options})
const unready = {status: {conditions: []}}
const leaving = (object) => ({...object, metadata: {...object.metadata, deletionTimestamp: '2026-01-01T00:00:00Z'}})

function stateful(spec, observedGeneration = 2) {
  const set = aWorkload('db', {kind: 'StatefulSet', replicas: 2})
  const status = {observedGeneration, updateRevision: 'new'}
  return {...set, metadata: {...set.metadata, generation: 2}, spec: {...set.spec, ...spec}, status}
}

const partition = {updateStrategy: {rollingUpdate: {partition: 1}}}
const job = (spec, ...types) => ({
  kind: 'Job',
  spec,
  status: {conditions: types.map((type) => ({type, status: 'True'}))},
})

describe("a rollout's progress", () => {
  const [old0, old1, new0, new1] = [pod('db-0', 'old'), pod('db-1', 'old'), pod('db-0', 'new'), pod('db-1', 'new')]
  const cases = [
    ['waits for the controller to see the change', stateful({}, 1), [new0, new1], 'waiting', /not seen/],
    ['leaves pods below the partition as they are', stateful(partition), [old0, new1], 'done', /partition/],
    ['waits for pods at the partition', stateful(partition), [old0, old1], 'waiting', /^1 of 2/],
    [
      'counts old pods under OnDelete',
      stateful({updateStrategy: {type: 'OnDelete'}}),
      [old0, old1],
      'done',
      /OnDelete/,
    ],
    ['does not count a terminating pod', stateful(), [new0, leaving(new1)], 'waiting', /^1 of 2/],
    ['waits for surplus pods to go', stateful({replicas: 1}), [new0, new1], 'waiting', /1 yet to go/],
    ['fails once the workload is deleted', leaving(stateful()), [new0, new1], 'failed', /deleted/],
    ['takes a Job that finished and was deleted as done', leaving(job({}, 'Complete')), [], 'done', /Finished/],
    [
      'wants no more pods of a Job than its completions',
      job({parallelism: 5, completions: 1}),
      [new0],
      'done',
      /1 of 1/,
    ],
    [
      "waits on while a Job's failed pod is retried",
      job({}),
      [pod('x', '', {status: {phase: 'Failed'}})],
      'waiting',
      /^0/,
    ],
  ]
  for (const [name, workload, pods, state, summary] of cases) {
    it(name, () => {
      const progress = progressOf(workload, () => pods, 'ready')
      assert.equal(progress.state, state)
      assert.match(progress.summary, summary)
    })
  }

  it('says why an ordered StatefulSet is not all scheduled', () => {
    const set = stateful({podManagementPolicy: 'OrderedReady'})
    const {summary} = progressOf(set, () => [pod('db-0', 'new', unready)], 'scheduled')
    assert.equal(summary, '1 of 2 scheduled. Each pod starts once those before it are ready.')
  })

  it('counts no pod of a Deployment that has no new ReplicaSet yet', () => {
    const former = aWorkload('web', {kind: 'ReplicaSet', container: {image: 'app:0'}})
    const childrenOf = (_, kind) => (kind === 'ReplicaSet' ? [former] : [old0])
    assert.equal(progressOf(aWorkload('web'), childrenOf, 'scheduled').summary, '0 of 1 scheduled.')
  })
})
