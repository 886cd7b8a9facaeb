import assert from 'node:assert/strict'
import cases from '../fixtures/manifests/expected.json' with {type: 'json'}
import {aList, aNode, aPod, aPodSpec, aWorkload, fileOf} from '../support/objects.js'
import {report, sysched} from '../support/sysched.js'

const cluster = ['--snapshot', fileOf(aNode('a'), aNode('b'), aPod('neighbour', {node: 'a'}))]

describe('manifests as people have them', () => {
  for (const [file, {workloads, seccomp, error}] of Object.entries(cases)) {
    const args = ['score', `test/fixtures/manifests/${file}`, ...cluster]
    if (error) {
      it(`refuses ${file}, with its line and no stack trace`, async () => {
        const {code, stdout, stderr} = await sysched(args)
        assert.deepEqual([code, stdout], [2, ''])
        assert.match(stderr, new RegExp(`${file}:\\d+`))
        assert.ok(stderr.includes(error), stderr)
        assert.doesNotMatch(stderr, /^\s+at /m)
      })
      continue
    }
    it(`reads ${file}`, async () => {
      const {stdout, stderr} = await sysched([...args, '-o', 'json'])
      assert.ok(stdout, stderr)
      const found = JSON.parse(stdout).workloads
      assert.deepEqual(
        found.map(({kind, name}) => `${kind}/${name}`),
        workloads,
      )
      assert.deepEqual(
        found.map(({containers}) => Object.fromEntries(containers.map(({name, seccomp}) => [name, seccomp]))),
        seccomp,
      )
    })
  }

  it('reads all eight kinds from stdin, in order, with their replicas and the namespace of -n', async () => {
    const template = {metadata: {labels: {app: 'x'}}, spec: aPodSpec()}
    const object = (apiVersion, kind, spec) => ({apiVersion, kind, metadata: {name: 'x'}, spec})
    const list = aList([
      aPod('x'),
      aWorkload('x', {replicas: 3}),
      aWorkload('x', {kind: 'StatefulSet', replicas: 0}),
      aWorkload('x', {kind: 'DaemonSet'}),
      aWorkload('x', {kind: 'ReplicaSet'}),
      object('v1', 'ReplicationController', {replicas: 4, selector: {app: 'x'}, template}),
      object('batch/v1', 'Job', {parallelism: 5, template}),
      object('batch/v1', 'CronJob', {schedule: '@daily', jobTemplate: {spec: {parallelism: 6, template}}}),
    ])
    const {workloads} = await report(['score', '-', '-n', 'shop', ...cluster], {input: JSON.stringify(list)})
    assert.deepEqual(
      workloads.map(({kind, namespace, replicas}) => `${kind} ${namespace} ${replicas}`),
      [
        'Pod default 1',
        'Deployment default 3',
        'StatefulSet default 0',
        'DaemonSet default 2',
        'ReplicaSet default 1',
        'ReplicationController shop 4',
        'Job shop 5',
        'CronJob shop 6',
      ],
    )
  })
})
