import assert from 'node:assert/strict'
import {availableParallelism} from 'node:os'
import {setTimeout as sleep} from 'node:timers/promises'
import {dump as toYaml} from 'js-yaml'
import {clusterSource} from '../../../src/cli/cluster-flags.js'
import {PodProjector} from '../../../src/kube/stored-pod.js'
import {readPodRun} from '../../../src/load/sources/pod-run.js'
import {PodThread} from '../../../src/load/sources/pod-thread.js'
import {aStoredPod} from '../../bench/scale/pod.js'
import {aNode, aPod} from '../../support/objects.js'
import {scratchFile} from '../../support/scratch.js'
import {ROOT} from '../../support/sysched.js'

const workload = {name: 'web', namespace: 'shop', requests: {cpu: '1'}}
const podsFrom = (first) => [0, 1].map((index) => aStoredPod(workload, `node-${index}`, first + index))
const PODS = podsFrom(0)

const jsonRun = (items, itemType?) => ({
  bytes: Buffer.from(items.map((item) => `${JSON.stringify(item)},`).join('')),
  style: {format: 'json', opening: ',{"apiVersion":', itemType},
})

describe('a run of pods', () => {
  const projected = PODS.map((raw) => new PodProjector().project(raw))

  it('gives the pods that reading them one by one would, and their owners', () => {
    const ownerUids = new Set([PODS[0].metadata.ownerReferences[0].uid])
    assert.deepEqual(readPodRun(jsonRun(PODS)), {pods: projected, ownerUids, lines: 0})
  })

  it('takes their kind from their list', () => {
    const untyped = PODS.map(({kind, apiVersion, ...pod}) => pod)
    assert.deepEqual(readPodRun(jsonRun(untyped, {kind: 'Pod', apiVersion: 'v1'})).pods, projected)
    assert.equal(readPodRun(jsonRun(untyped)), undefined)
  })

  it('counts the lines of YAML', () => {
    const text = toYaml(JSON.parse(JSON.stringify(PODS)), {seqNoIndent: true})
    const {pods, lines} = readPodRun({bytes: Buffer.from(text), style: {format: 'yaml', opening: '\n- '}})
    assert.deepEqual([pods, lines], [projected, text.split('\n').length - 1])
  })

  const others = {
    'a node': aNode('a'),
    'a pod of another group': {...PODS[0], apiVersion: 'example.com/v1'},
    'a manifest': {apiVersion: 'v1', kind: 'Pod', metadata: {name: 'a'}, spec: aPod('a').spec},
    'a pod with a bad field': {...PODS[0], spec: {containers: 1}},
    'no object': 1,
  }
  for (const [name, other] of Object.entries(others)) {
    it(`is left to the careful reader if it holds ${name}`, () => {
      assert.equal(readPodRun(jsonRun([...PODS, other])), undefined)
    })
  }

  it('is left to the careful reader if it is not UTF-8', () => {
    const run = jsonRun(PODS)
    run.bytes[run.bytes.indexOf('ü')] = 0xff
    assert.equal(readPodRun(run), undefined)
  })

  it('comes to share specs and labels with the pods that were read elsewhere', () => {
    const projector = new PodProjector()
    const own = projector.project(PODS[0])
    const adopted = projector.adopt(structuredClone(projected))
    assert.deepEqual(adopted, projected)
    assert.ok(
      adopted.every(({spec, labels, owner}) => spec === own.spec && labels === own.labels && owner === own.owner),
    )
  })
})

describe('the second thread', () => {
  const {threadScript} = clusterSource({snapshot: ['dump.json']}, ROOT)
  const LARGE = 2 ** 31
  let thread
  before(function () {
    if (availableParallelism() < 2) this.skip()
  })
  afterEach(() => thread?.stop())

  async function whenTaken(run) {
    for (let tries = 0; tries < 2000; tries++) {
      const reading = thread.read(run)
      if (reading) return {reading}
      await sleep(10)
    }
    assert.fail('It never took the run.')
  }

  it('answers each run as the main thread would, with several under way', async () => {
    thread = new PodThread(threadScript, LARGE)
    const runs = Array.from({length: 12}, (_, index) => jsonRun(index === 5 ? [aNode('a')] : podsFrom(2 * index)))
    const readings = []
    for (const run of runs) readings.push((await whenTaken(run)).reading)
    assert.deepEqual(await Promise.all(readings), runs.map(readPodRun))
  })

  it('leaves a run to the main thread if it dies on it, and all later ones', async () => {
    const dies = `const port = require('node:worker_threads').workerData
      port.on('message', () => { throw new Error('Broken.') })
      port.postMessage(undefined)`
    thread = new PodThread(scratchFile('dies.cjs', dies), LARGE)
    assert.equal(await (await whenTaken(jsonRun(PODS))).reading, undefined)
    assert.equal(thread.read(jsonRun(PODS)), undefined)
  })

  it('starts once a dump of unknown size has proved large', async () => {
    thread = new PodThread(threadScript, 0)
    thread.read({bytes: {length: LARGE}, style: jsonRun([]).style})
    assert.equal((await (await whenTaken(jsonRun(PODS))).reading).pods.length, PODS.length)
  })
})
