// Random clusters and pods, drawn from a small vocabulary so that rules and objects often meet.
import fc from 'fast-check'

import {aNode, aPod} from '../support/objects.js'

const ZONE = 'topology.kubernetes.io/zone'
const BETA_ZONE = 'failure-domain.beta.kubernetes.io/zone'
const NODES = ['n0', 'n1', 'n2', 'n3', 'n4', 'n5', 'n6']
const CLAIMS = ['c0', 'c1', 'c2', 'c3']
const TEAMS = {red: {team: 'a', env: 'prod'}, green: {team: 'b', env: 'prod'}, blue: {team: 'a'}}
const POD_LABELS = {app: ['web', 'db', 'cache'], tier: ['x', 'y'], rev: ['1', '2']}
const NODE_LABELS = {[ZONE]: ['a', 'b', 'c'], rack: ['1', '2', '07', ''], disk: ['ssd', 'hdd']}

const oneOf = (...values) => fc.constantFrom(...values)
const upTo = (maxLength, item, minLength = 0) => fc.array(item, {minLength, maxLength})
const record = (fields) => fc.record(fields, {noNullPrototype: true})
const maybe = (percent, value) =>
  fc.oneof({weight: percent, arbitrary: value}, {weight: 100 - percent, arbitrary: fc.constant(undefined)})

const labelsFrom = (vocabulary, percent) =>
  record(Object.fromEntries(Object.entries(vocabulary).map(([key, values]) => [key, maybe(percent, oneOf(...values))])))

function requirementFrom(vocabulary) {
  return oneOf(...Object.keys(vocabulary)).chain((key) =>
    oneOf('In', 'In', 'NotIn', 'Exists', 'DoesNotExist').chain((operator) =>
      operator.endsWith('In')
        ? fc.subarray(vocabulary[key], {minLength: 1}).map((values) => ({key, operator, values}))
        : fc.constant({key, operator}),
    ),
  )
}

const selectorFrom = (vocabulary) =>
  record({matchLabels: labelsFrom(vocabulary, 40), matchExpressions: maybe(35, upTo(2, requirementFrom(vocabulary)))})

// The API server refuses a key that is both in the selector and among matchLabelKeys.
const podSelector = maybe(95, selectorFrom({app: POD_LABELS.app, tier: POD_LABELS.tier}))
const withLabelKeys = (rule, fields) =>
  fc
    .tuple(rule, maybe(25, oneOf(...fields)))
    .map(([one, field]) => (field && one.labelSelector ? {...one, [field]: ['rev']} : one))

const namespace = oneOf('red', 'red', 'red', 'green', 'blue')
const topologyKey = oneOf('kubernetes.io/hostname', ZONE, 'rack')
const required = (value) => record({requiredDuringSchedulingIgnoredDuringExecution: value})

const namespaceSelector = selectorFrom({team: ['a', 'b'], env: ['prod']})
// kube-scheduler 1.34.3 misreads an incoming pod's selector that is all negative: kubernetes/kubernetes#141526.
const isNegative = ({matchLabels, matchExpressions = []}) =>
  !Object.values(matchLabels).some(Boolean) &&
  matchExpressions.length > 0 &&
  matchExpressions.every(({operator}) => ['NotIn', 'DoesNotExist'].includes(operator))

const termWith = (namespaceSelector) =>
  withLabelKeys(
    record({
      topologyKey,
      labelSelector: podSelector,
      namespaces: maybe(20, fc.subarray(Object.keys(TEAMS))),
      namespaceSelector: maybe(25, namespaceSelector),
    }),
    ['matchLabelKeys', 'mismatchLabelKeys'],
  )
const incomingTerm = termWith(namespaceSelector.filter((selector) => !isNegative(selector)))

const spreadConstraint = withLabelKeys(
  record({
    topologyKey,
    maxSkew: oneOf(1, 1, 2),
    whenUnsatisfiable: fc.constant('DoNotSchedule'),
    labelSelector: podSelector,
    minDomains: maybe(20, oneOf(2, 3, 5)),
    nodeAffinityPolicy: maybe(40, oneOf('Honor', 'Ignore')),
    nodeTaintsPolicy: maybe(40, oneOf('Honor', 'Ignore')),
  }),
  ['matchLabelKeys'],
)

const comparison = record({key: oneOf('rack'), operator: oneOf('Gt', 'Lt'), values: oneOf(['1'], ['7'])})
const nodeRequirement = fc.oneof(requirementFrom(NODE_LABELS), requirementFrom(NODE_LABELS), comparison)
const nameField = record({
  key: oneOf('metadata.name'),
  operator: oneOf('In', 'NotIn'),
  values: upTo(1, oneOf(...NODES), 1),
})
const nodeTerm = record({matchExpressions: upTo(2, nodeRequirement), matchFields: maybe(20, upTo(1, nameField))})
const nodeSelector = record({nodeSelectorTerms: upTo(3, nodeTerm, 1)})

const effect = oneOf('NoSchedule', 'NoExecute', 'PreferNoSchedule')
const taint = record({key: oneOf('gpu', 'spot'), value: maybe(50, oneOf('yes')), effect})
const toleration = fc.oneof(
  taint,
  record({
    key: maybe(80, oneOf('gpu', 'spot', 'node.kubernetes.io/unschedulable')),
    operator: oneOf('Exists'),
    effect: maybe(50, effect),
  }),
)

const amounts = record({
  cpu: maybe(60, oneOf('0', '100m', '0.25', '500m', '1', '1500u')),
  memory: maybe(60, oneOf('128Mi', '0.5Gi', '1G', '1e9', '1Gi')),
})
const resources = fc.oneof(
  {weight: 12, arbitrary: record({requests: amounts})},
  {weight: 4, arbitrary: record({limits: amounts})},
  {weight: 1, arbitrary: fc.constant({limits: {'example.com/gpu': '1'}})},
)
const hostPort = record({
  port: oneOf(80, 443),
  protocol: maybe(40, oneOf('TCP', 'UDP')),
  hostIP: maybe(50, oneOf('0.0.0.0', '127.0.0.1', '127.0.0.2', '::')),
}).map(({port, ...rest}) => [{containerPort: port, hostPort: port, ...rest}])

const containerFields = {resources: maybe(70, resources)}
const named = (prefix) => (list) => list.map((one, index) => ({name: `${prefix}${index}`, image: 'app:1', ...one}))
const containers = fc
  .tuple(record({...containerFields, ports: maybe(20, hostPort)}), upTo(1, record(containerFields)))
  .map(([first, rest]) => named('app')([first, ...rest]))
const initContainer = record({
  ...containerFields,
  restartPolicy: maybe(50, oneOf('Always')),
  ports: maybe(10, hostPort),
})

const claimVolume = (names) => oneOf(...names).map((claimName) => [{name: 'data', persistentVolumeClaim: {claimName}}])

const anyPod = {
  namespace,
  labels: labelsFrom(POD_LABELS, 80),
  containers,
  initContainers: maybe(25, upTo(3, initContainer).map(named('init'))),
  resources: maybe(5, oneOf({requests: {cpu: '5'}}, {limits: {memory: '6Gi'}})),
}

const neighbour = {
  ...anyPod,
  affinity: maybe(20, record({podAntiAffinity: required(upTo(2, termWith(namespaceSelector), 1))})),
  volumes: maybe(8, claimVolume(CLAIMS)),
}

const boundPod = record({
  ...neighbour,
  node: oneOf(...NODES),
  status: maybe(15, record({phase: oneOf('Pending', 'Succeeded', 'Failed')})),
})

// The gate keeps the scheduler from acting on the pod, and so from clearing its nomination.
const nominee = record({
  ...neighbour,
  priorityClassName: maybe(30, oneOf('low')),
  schedulingGates: fc.constant([{name: 'example.com/wait'}]),
})

const probe = record({
  ...anyPod,
  tolerations: maybe(60, upTo(3, toleration)),
  nodeSelector: maybe(15, labelsFrom(NODE_LABELS, 30)),
  affinity: record({
    nodeAffinity: maybe(20, required(nodeSelector)),
    podAffinity: maybe(25, required(upTo(2, incomingTerm, 1))),
    podAntiAffinity: maybe(25, required(upTo(2, incomingTerm, 1))),
  }),
  topologySpreadConstraints: maybe(
    40,
    fc.uniqueArray(spreadConstraint, {minLength: 1, maxLength: 2, selector: (one) => one.topologyKey}),
  ),
  volumes: maybe(15, claimVolume([...CLAIMS, 'missing'])),
})

const node = record({
  labels: labelsFrom(NODE_LABELS, 85),
  spec: record({unschedulable: maybe(10, oneOf(true)), taints: maybe(25, upTo(1, taint, 1))}),
  allocatable: record({
    cpu: oneOf('3', '4500m', '8', '16'),
    memory: oneOf('4Gi', '6G', '16Gi'),
    pods: oneOf('4', '110', '110', '110'),
    'example.com/gpu': maybe(50, oneOf('1', '2')),
  }),
})

const storage = record({
  accessMode: oneOf('ReadWriteOnce', 'ReadWriteOncePod'),
  labels: labelsFrom({[ZONE]: ['a', 'a__b'], [BETA_ZONE]: ['b', 'b__c']}, 25),
  nodeAffinity: maybe(50, record({required: nodeSelector})),
})

function aBoundClaim(name, {accessMode, labels, nodeAffinity}) {
  const [accessModes, size] = [[accessMode], {storage: '1Gi'}]
  const csi = {driver: 'disk.example.com', volumeHandle: name}
  return [
    {
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: {name, labels},
      spec: {accessModes, capacity: size, csi, nodeAffinity},
    },
    {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: {name, namespace: 'red', annotations: {'pv.kubernetes.io/bind-completed': 'yes'}},
      spec: {accessModes, resources: {requests: size}, volumeName: name},
      status: {phase: 'Bound'},
    },
  ]
}

const exactly = (count, item) => upTo(count, item, count)
const pods = (prefix) => (list) => list.map((options, index) => aPod(`${prefix}-${index}`, options))
const nominate = ([options, nominatedNodeName], index) => ({
  ...aPod(`nominee-${index}`, options),
  status: {nominatedNodeName},
})

const scenario = record({
  nodes: exactly(NODES.length, node).map((list) => list.map((options, index) => aNode(NODES[index], options))),
  storage: exactly(CLAIMS.length, storage).map((list) => list.flatMap((one, index) => aBoundClaim(CLAIMS[index], one))),
  bound: upTo(20, boundPod, 10).map(pods('bound')),
  terminating: upTo(3, boundPod).map(pods('terminating')),
  nominated: upTo(4, fc.tuple(nominee, oneOf(...NODES))).map((list) => list.map(nominate)),
  probes: exactly(80, probe).map(pods('probe')),
})

/** What all scenarios share. */
export const SETTING = [
  ...Object.entries(TEAMS).map(([name, labels]) => ({apiVersion: 'v1', kind: 'Namespace', metadata: {name, labels}})),
  {apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: {name: 'low'}, value: -1},
]

export function scenarios(seed, count) {
  // Through JSON, to drop the fields that were left undefined.
  return JSON.parse(JSON.stringify(fc.sample(scenario, {seed, numRuns: count, unbiased: true})))
}
