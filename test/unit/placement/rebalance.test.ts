import fc from 'fast-check'
import assert from 'node:assert/strict'
import {aNode, aPod, aProfile, aReplica} from '../../support/objects.js'
import {aRange, CALLS, codesOf, naiveExs, rebalanceOf} from '../../support/placement.js'

/** An unconfined pod among confined ones that cannot move, and an empty node. */
const misplaced = (...pods) => [
  aNode('full'),
  aNode('empty'),
  aRange('a', 0, 10),
  aPod('victim', {node: 'full', profile: 'a'}),
  ...pods,
]
const wide = (options, index = 0) => aReplica('wide', index, {node: 'full', ...options})
const movedPods = ({moves}) => moves.map(({pod}) => pod)

const aBudget = (name, spec, status) => ({
  apiVersion: 'policy/v1',
  kind: 'PodDisruptionBudget',
  metadata: {name, namespace: 'default'},
  spec: {selector: {matchLabels: {app: 'wide'}}, ...spec},
  status,
})
const claimed = (volume) => [
  {apiVersion: 'v1', kind: 'PersistentVolume', metadata: {name: 'v'}, spec: volume},
  {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: {name: 'c', namespace: 'default'},
    spec: {volumeName: 'v', accessModes: ['ReadWriteOnce']},
    status: {phase: 'Bound'},
  },
]
const mounting = {volumes: [{name: 'data', persistentVolumeClaim: {claimName: 'c'}}]}

describe('rebalance', () => {
  it('moves the pod that exposes its neighbours, and reports the gain', async () => {
    const report = await rebalanceOf(misplaced(wide()))
    const workload = {kind: 'Deployment', namespace: 'default', name: 'wide'}
    assert.deepEqual(report.moves, [
      {namespace: 'default', pod: 'wide-5d4f8-0', from: 'full', to: 'empty', gain: 358, workload},
    ])
    assert.deepEqual([report.before.exs, report.after.exs], [358, 0])
    assert.ok(codesOf(report).includes('UnjudgedDisruptionBudgets'))
  })

  const fixed = [
    {reason: 'no owner', objects: [aPod('wide', {node: 'full'})]},
    {reason: 'local data', name: 'an emptyDir', objects: [wide({volumes: [{name: 'tmp', emptyDir: {}}]})]},
    {reason: 'local data', name: 'a hostPath', objects: [wide({volumes: [{name: 'tmp', hostPath: {path: '/x'}}]})]},
    {reason: 'local data', name: 'a local volume', objects: [wide(mounting), ...claimed({local: {path: '/x'}})]},
    {reason: 'shared volume', objects: [wide(mounting, 0), wide(mounting, 1), ...claimed({nfs: {}})]},
    {reason: 'unknown volume', objects: [wide(mounting)]},
    {reason: 'system-critical', name: 'a system priority', objects: [wide({priority: 2_000_000_000})]},
    {reason: 'system-critical', name: 'a system class', objects: [wide({priorityClassName: 'system-node-critical'})]},
    {reason: 'disruption budget', name: 'a spent budget', objects: [wide(), aBudget('b', {}, {disruptionsAllowed: 0})]},
    {
      reason: 'disruption budget',
      name: 'a budget without a status',
      objects: [wide(), aBudget('b', {minAvailable: '50%'})],
    },
    {
      reason: 'disruption budget',
      name: 'two budgets',
      objects: [wide(), ...['b', 'c'].map((name) => aBudget(name, {}, {disruptionsAllowed: 1}))],
    },
  ]
  for (const {reason, name = reason, objects} of fixed) {
    it(`leaves a pod with ${name} where it is`, async () => {
      const report = await rebalanceOf(misplaced(...objects))
      assert.deepEqual(report.moves, [])
      assert.ok(report.immovable.some((entry) => entry.reason === reason))
    })
  }

  it('moves a pod with a network volume', async () => {
    assert.equal((await rebalanceOf(misplaced(wide(mounting), ...claimed({nfs: {}})))).moves.length, 1)
  })

  it('moves no more pods of a workload than its budget allows', async () => {
    const exposed = [0, 1, 2].map((index) => wide({profile: 'a'}, index))
    const objects = misplaced(aPod('open', {node: 'full'}), ...exposed, aBudget('b', {}, {disruptionsAllowed: 2}))
    assert.equal((await rebalanceOf(objects)).moves.length, 2)
  })

  it('moves two replicas that hide each other, or neither', async () => {
    const victims = [1, 2].map((index) => aPod(`victim${index}`, {node: 'full', profile: 'a'}))
    const objects = misplaced(wide({}, 0), wide({}, 1), ...victims)
    assert.deepEqual(
      (await rebalanceOf(objects, {maxMoves: 2})).moves.map(({gain}) => gain),
      [0, 3 * 358],
    )
    assert.deepEqual(movedPods(await rebalanceOf(objects, {maxMoves: 1})), [])
  })

  it('does not take a workload below --min-nodes', async () => {
    const objects = misplaced(wide({}, 0), wide({node: 'empty'}, 1), aPod('anchor', {node: 'empty'}))
    assert.deepEqual(movedPods(await rebalanceOf(objects, {minNodes: 2})), [])
    assert.deepEqual(movedPods(await rebalanceOf(objects, {minNodes: 1})), ['wide-5d4f8-0'])
  })

  it('moves nothing to a node that the filters exclude', async () => {
    assert.deepEqual(
      movedPods(await rebalanceOf(misplaced(wide({nodeSelector: {'kubernetes.io/hostname': 'full'}})))),
      [],
    )
  })

  it('lists moves that each fit, with true gains, within --max-moves', async () => {
    const [nodeCount, capacity] = [4, 3]
    const apps = fc.array(fc.subarray(CALLS.slice(0, 12), {minLength: 1}), {minLength: 4, maxLength: 4})
    const slots = fc.array(fc.option(fc.nat(3), {freq: 5}), {
      minLength: nodeCount * capacity,
      maxLength: nodeCount * capacity,
    })
    let movesSeen = 0
    const holds = async (calls, slots, maxMoves) => {
      const pods = slots.flatMap((app, slot) => (app === null ? [] : [{app, slot, node: `n${slot % nodeCount}`}]))
      const names = Array.from({length: nodeCount}, (_, index) => `n${index}`)
      const objects = [
        ...names.map((name) => aNode(name, {allocatable: {pods: String(capacity)}})),
        ...calls.map((list, app) => aProfile(`p${app}`, list)),
        ...pods.map(({app, slot, node}) => aReplica(`app${app}`, slot, {node, profile: `p${app}`})),
      ]
      const exs = () => naiveExs(names.map((name) => pods.filter(({node}) => node === name).map(({app}) => calls[app])))
      const spread = () =>
        calls.map((_, app) => Math.min(2, new Set(pods.filter((pod) => pod.app === app).map(({node}) => node)).size))
      const least = spread()
      const report = await rebalanceOf(objects, {maxMoves})
      assert.ok(report.moves.length <= maxMoves)
      assert.equal(report.after.exs < report.before.exs, report.moves.length > 0)
      for (const {pod: name, from, to, gain} of report.moves) {
        const [pod, before] = [pods.find(({slot}) => name.endsWith(`-${slot}`)), exs()]
        assert.equal(pod.node, from)
        pod.node = to
        assert.ok(pods.filter(({node}) => node === to).length <= capacity)
        assert.ok(spread().every((nodes, app) => nodes >= least[app]))
        assert.equal(gain, before - exs())
        movesSeen++
      }
      assert.equal(report.after.exs, exs())
    }
    await fc.assert(fc.asyncProperty(apps, slots, fc.integer({min: 1, max: 6}), holds), {seed: 5, numRuns: 30})
    assert.ok(movesSeen > 10)
  })
})
