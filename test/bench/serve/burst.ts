// npm run bench:burst -- [--rounds N]
// The cluster's ExS after the real scheduler has placed the same pods one at a time, and all at once.
import '../../support/isolate.js'
import {setTimeout as sleep} from 'node:timers/promises'
import {parseArgs} from 'node:util'
import {Random} from '../../../src/placement/search/random.js'
import {startControlPlane} from '../../cluster/support/control-plane.js'
import * as routes from '../../cluster/support/routes.js'
import {spoCrds} from '../../cluster/support/spo.js'
import {aCluster, aNode, aPod, aProfile} from '../../support/objects.js'
import {ROOT} from '../../support/sysched.js'
import {mean} from '../placement/figures.js'
import {readProfiles, shuffled} from '../placement/scenario.js'

const PODS = 60
/** For the watch to report the last binding. */
const PAUSE_MS = 30

const {values} = parseArgs({options: {rounds: {type: 'string', default: '3'}}})
const profiles = readProfiles(`${ROOT}examples/profiles.json`).map((names, index) => aProfile(`p${index}`, names))
const nodes = Array.from({length: 7}, (_, index) => aNode(`node-${index}`, {allocatable: {pods: '12'}}))

function podsFor(round, run, schedulerName) {
  const container = {resources: {requests: {cpu: '1', memory: '4Gi'}}}
  const pods = Array.from({length: PODS}, (_, index) => {
    const pod = aPod('', {profile: `p${index % profiles.length}`, container, schedulerName})
    return {...pod, metadata: {generateName: `run-${run}-p${index % profiles.length}-`}}
  })
  return shuffled(pods, new Random(round))
}

const ARRIVALS = {
  async 'one at a time'(plane, pods) {
    for (const [index, pod] of pods.entries()) {
      await plane.create([pod])
      await sleep(PAUSE_MS)
      await routes.untilBound(plane, index + 1)
    }
  },
  'all at once': (plane, pods) => plane.create(pods),
}

let runs = 0
async function measure(plane, schedulerName) {
  const row = {}
  for (const [name, arrive] of Object.entries(ARRIVALS)) {
    const results = []
    for (let round = 1; round <= Number(values.rounds); round++) {
      await arrive(plane, podsFor(round, runs++, schedulerName))
      results.push(aCluster([...nodes, ...profiles, ...(await routes.untilBound(plane, PODS))]).exs)
      await routes.removePods(plane)
      await sleep(500)
    }
    row[name] = `${Math.round(mean(results))} (${Math.min(...results)} to ${Math.max(...results)})`
  }
  return row
}

const plane = await startControlPlane()
const servers = []
try {
  await plane.create([...spoCrds('cluster-v1beta1'), ...profiles, ...nodes])
  const {cert, flags} = routes.aCertificate()
  servers.push(await routes.startReadyServe(plane), await routes.startReadyServe(plane, flags))
  await routes.startStockScheduler(plane)
  await routes.startExtendedScheduler(plane, servers[0].url)
  const table = {'scheduler alone': await measure(plane, routes.STOCK), extender: await measure(plane)}
  await routes.installWebhook(plane, servers[1].url, cert)
  table.webhook = await measure(plane, routes.STOCK)
  console.log(`Cluster ExS of ${PODS} pods on ${nodes.length} nodes: the mean and range of ${values.rounds} rounds`)
  console.table(table)
} finally {
  await Promise.all([...servers, plane].map((one) => one.stop()))
}
