// A synthetic cluster of any size: 30 pods a node, 7 replicas a workload on average, and a profile for every 75 pods.
import {readFileSync} from 'node:fs'
import {Random} from '../../../src/placement/search/random.js'
import {implementedOn} from '../../../src/syscalls/linux.js'
import {aNode, aProfile, aWorkload, localhost, runtimeDefault, SPO} from '../../support/objects.js'
import {aStoredPod, digest, rulesOf} from './pod.js'

const PODS_PER_NODE = 30
const RECORDED = Object.values(JSON.parse(readFileSync('examples/profiles.json', 'utf8')).profiles)

const nodeName = (index) => `node-${String(index).padStart(4, '0')}`
const range = (length) => Array.from({length}, (_, index) => index)
const profileCount = (pods) => Math.ceil(pods / 75)

function node(index, random) {
  const cores = random.pick([16, 32, 64])
  const object = aNode(nodeName(index), {
    labels: {
      'topology.kubernetes.io/region': 'one',
      'topology.kubernetes.io/zone': `one-${index % 3}`,
      'node.kubernetes.io/instance-type': `m${cores}`,
    },
    allocatable: {cpu: String(cores), memory: `${4 * cores}Gi`, 'ephemeral-storage': '200Gi'},
    kernelVersion: '6.8.0',
  })
  const image = (name) => ({names: [`${name}@sha256:${digest(name)}`, `${name}:2.4`], sizeBytes: 90_000_000})
  return {
    ...object,
    status: {...object.status, images: range(35).map((count) => image(`cached/image-${index + count}`))},
  }
}

/** A few recorded servers' calls together, and some others. */
function profile(index, random) {
  const rare = implementedOn('amd64').filter(() => random.chance(0.04))
  const names = [...new Set([...range(3).flatMap(() => random.pick(RECORDED)), ...rare])].sort()
  const status = {localhostProfile: `operator/profile-${index}.json`, status: 'Installed'}
  return {...aProfile(`profile-${index}`, names, {status}), apiVersion: `${SPO}/v1`}
}

function tenant(name, pods, random, constrained) {
  const draw = random.next()
  const own = localhost(`operator/profile-${random.pick(range(profileCount(pods)))}.json`)
  return {
    name,
    seccompProfile: (draw < 0.7 ? own : draw < 0.9 ? runtimeDefault : {}).seccompProfile,
    requests: {
      cpu: random.pick(['25m', '50m', '100m', '125m']),
      memory: random.pick(['64Mi', '128Mi', '256Mi', '512Mi']),
    },
    sidecar: random.chance(0.3),
    constraint: constrained ? random.pick(['apart', 'apart', 'spread', 'spread', undefined]) : undefined,
  }
}

function* podsOf(pods, nodes, namespaces, random, constrained) {
  let serial = 0
  const agents = [
    {name: 'network', privileged: true},
    {name: 'logs', ...runtimeDefault},
  ]
  for (const agent of agents) {
    const workload = {...agent, namespace: 'kube-system', agent: true, requests: {cpu: '50m', memory: '64Mi'}}
    for (const index of range(nodes)) yield aStoredPod(workload, nodeName(index), serial++)
  }
  for (let count = 0; serial < pods; count++) {
    const namespace = namespaces[Math.floor((serial / pods) * namespaces.length)]
    const workload = {...tenant(`service-${count}`, pods, random, constrained), namespace}
    const replicas = Math.min(Math.floor(2 / (1 - random.next()) ** 0.8) - 1, 300, pods - serial)
    const first = Math.floor(random.next() * nodes)
    // A stride that is prime to the node count keeps replicas on different nodes.
    for (const index of range(replicas)) yield aStoredPod(workload, nodeName((first + 7 * index) % nodes), serial++)
  }
}

/** With `constrained`, four workloads in five have anti-affinity or a hard spread constraint. */
export function* clusterObjects(pods, {constrained = false} = {}) {
  const random = new Random(pods)
  const nodes = pods / PODS_PER_NODE
  const namespaces = range(Math.ceil(pods / 300)).map((index) => `team-${index}`)
  for (const index of range(nodes)) yield node(index, random)
  for (const name of namespaces) yield {apiVersion: 'v1', kind: 'Namespace', metadata: {name}}
  for (const index of range(profileCount(pods))) yield profile(index, random)
  yield* podsOf(pods, nodes, namespaces, random, constrained)
}

/** New Deployments of three replicas, with profiles that every cluster of 15,000 pods or more has. */
export function incomingWorkloads(count, {constrained = false} = {}) {
  const random = new Random(count)
  return range(count).map((index) => {
    const workload = tenant(`incoming-${index}`, 15_000, random, constrained)
    const {name, seccompProfile, requests} = workload
    const spec = {securityContext: {seccompProfile}, container: {resources: {requests}}, ...rulesOf(workload)}
    return aWorkload(name, {namespace: 'team-0', replicas: 3, ...spec})
  })
}
