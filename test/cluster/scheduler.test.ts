import assert from 'node:assert/strict'
import {once} from 'node:events'
import {createServer} from 'node:http'
import {json} from 'node:stream/consumers'

import {aCluster} from '../support/objects.js'
import {judge} from '../unit/filters/judge.js'
import {scenarios, SETTING} from './scheduler-scenarios.js'
import {startControlPlane} from './support/control-plane.js'
import {waitFor} from './support/processes.js'

const SEED = Number(process.env.SCHEDULER_SEED ?? 1)
const SCENARIOS = Number(process.env.SCHEDULER_SCENARIOS ?? 8)
const KINDS = ['Namespace', 'Node', 'Pod', 'PersistentVolume', 'PersistentVolumeClaim']

/** An extender that notes which nodes passed the scheduler's own filters and rejects them all, so no pod is bound. */
async function startRecorder() {
  const offered = new Map()
  const server = createServer(async (request, response) => {
    const {Pod, NodeNames} = await json(request).catch(() => ({}))
    if (Pod) offered.set(Pod.metadata.uid, NodeNames.sort())
    response.end('{"NodeNames": []}')
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {offered, url: `http://127.0.0.1:${server.address().port}`, stop: () => server.close()}
}

describe(`the filters beside the real kube-scheduler (SCHEDULER_SEED=${SEED})`, () => {
  let plane, recorder

  before(async () => {
    recorder = await startRecorder()
    plane = await startControlPlane()
    await plane.create(SETTING)
  })

  after(async () => {
    await plane?.stop()
    recorder?.stop()
  })

  async function list(kind) {
    const {body} = await plane.request('GET', `/api/v1/${kind.toLowerCase()}s`)
    return body.items.map((item) => ({apiVersion: 'v1', kind, ...item}))
  }

  // The extender is not called for a pod that fits nowhere, so only the condition tells that a pod was tried.
  async function untilTried(count) {
    const wasTried = ({status}) => status.conditions?.some(({reason}) => reason === 'Unschedulable')
    await waitFor('the scheduler to try every pod', async () => (await list('Pod')).filter(wasTried).length === count)
  }

  // A new scheduler reads all objects before its first pod. Later pods reach it in order, through one watch.
  async function askScheduler({nominated, probes}) {
    const scheduler = await plane.startScheduler({
      profiles: [{plugins: {postFilter: {disabled: [{name: '*'}]}}}],
      extenders: [{urlPrefix: recorder.url, filterVerb: 'filter', nodeCacheCapable: true}],
    })
    try {
      // Once this pod is tried, the watch runs. A gated pod's nomination is heeded only if it arrives as a change.
      const [first, ...rest] = probes
      await plane.create([first])
      await untilTried(1)
      await plane.remove([first])
      await plane.create(nominated)
      const stored = await plane.create([first, ...rest])
      await untilTried(probes.length)
      return stored.map(({metadata}) => recorder.offered.get(metadata.uid) ?? [])
    } finally {
      await scheduler.stop()
    }
  }

  for (const [index, scenario] of scenarios(SEED, SCENARIOS).entries()) {
    it(`pass the same nodes for every pod of random cluster ${index + 1}`, async () => {
      const {nodes, storage, bound, terminating, nominated, probes} = scenario
      const objects = [...nodes, ...storage, ...bound, ...terminating]
      try {
        await plane.create(objects)
        for (const {metadata} of terminating) {
          await plane.request('DELETE', `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`)
        }
        const verdicts = await askScheduler(scenario)
        const cluster = aCluster((await Promise.all(KINDS.map(list))).flat())
        for (const [at, probe] of probes.entries()) {
          const {feasible, rejections} = judge(probe, cluster)
          assert.deepEqual(feasible, verdicts[at], JSON.stringify({probe, rejections}))
        }
      } finally {
        await plane.remove([...objects, ...nominated, ...probes])
      }
    })
  }
})
