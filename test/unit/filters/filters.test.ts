import assert from 'node:assert/strict'

import {COVERAGE_FILTERS, STATIC_FILTERS} from '../../../src/filters/index.js'
import {aCluster, aNode, aPod} from '../../support/objects.js'
import {aClaim, affinity, antiAffinity, aVolume, mounting, requesting, spread, ZONE} from './builders.js'
import {judge} from './judge.js'

const web = {app: 'web'}
const port80 = {container: {ports: [{containerPort: 80, hostPort: 80}]}}
const tainted = (effect) => ({spec: {taints: [{key: 'gpu', value: 'yes', effect}]}})
const inZone = (zone) => ({labels: {[ZONE]: zone}})
const neighbour = (options) => aPod('neighbour', {node: 'a', ...options})
const nominee = (options, node = 'a') => ({...aPod('nominee', options), status: {nominatedNodeName: node}})
const onlyZone = (zone) => ({
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: ZONE, operator: 'In', values: [zone]}]}]}},
})

// Each case has the nodes a and b, and asks about a. `want` is the reason, and absent if the pod fits.
const CASES = {
  NodeUnschedulable: [
    {name: 'rejects a cordoned node', a: {spec: {unschedulable: true}}, want: 'node(s) were unschedulable'},
    {name: 'lets a pod that names the node pass a cordon', a: {spec: {unschedulable: true}}, pod: {node: 'a'}},
  ],
  NodeReady: [{name: 'rejects a node that is not ready', a: {ready: 'Unknown'}, want: 'node(s) were not ready'}],
  NodeOS: [
    {name: 'keeps a Linux pod off Windows', a: {operatingSystem: 'windows'}, want: 'node(s) ran windows, not linux'},
  ],
  NodeName: [{name: 'rejects all other nodes', pod: {node: 'b'}, want: "node(s) didn't match the requested node name"}],
  TaintToleration: [
    {name: 'names the taint', a: tainted('NoSchedule'), want: 'node(s) had untolerated taint {gpu: yes}'},
    {name: 'lets a pod that names the node pass NoSchedule', a: tainted('NoSchedule'), pod: {node: 'a'}},
    {
      name: 'holds a pod that names the node to NoExecute',
      a: tainted('NoExecute'),
      pod: {node: 'a'},
      want: 'node(s) had untolerated taint {gpu: yes}',
    },
  ],
  NodeAffinity: [
    {
      name: 'holds for a pod that names the node',
      pod: {node: 'a', nodeSelector: {disk: 'ssd'}},
      want: "node(s) didn't match Pod's node affinity/selector",
    },
  ],
  NodePorts: [
    {
      name: 'keeps a port for a nominated pod',
      objects: [nominee(port80)],
      pod: port80,
      want: "node(s) didn't have free ports for the requested pod ports",
    },
  ],
  NodeResourcesFit: [
    {
      name: 'names all that is lacking',
      a: {allocatable: {pods: '1'}},
      objects: [neighbour()],
      pod: requesting({memory: '65Gi', cpu: '17'}),
      want: 'Too many pods, Insufficient cpu, Insufficient memory',
    },
    {
      name: 'holds for a pod that names the node',
      pod: {node: 'a', ...requesting({cpu: '17'})},
      want: 'Insufficient cpu',
    },
    ...[
      {name: 'keeps room for a nominated pod of equal priority', priority: 0, want: 'Insufficient cpu'},
      {name: 'keeps none for one of lower priority', priority: -1},
      {name: 'ranks the system classes', priority: 1000, pod: {priorityClassName: 'system-node-critical'}},
      {
        name: 'keeps room when the priority is unknown',
        priority: -1,
        pod: {priorityClassName: 'gold'},
        want: 'Insufficient cpu',
      },
      {name: 'keeps none against a pod that names the node', priority: 0, pod: {node: 'a'}},
    ].map(({priority, pod, ...rest}) => ({
      ...rest,
      objects: [nominee({priority, ...requesting({cpu: '10'})})],
      pod: {...pod, ...requesting({cpu: '10'})},
    })),
    {
      name: "does not hold a pod's own nomination against it",
      objects: [{...aPod('incoming', requesting({cpu: '10'})), status: {nominatedNodeName: 'a'}}],
      pod: requesting({cpu: '10'}),
    },
  ],
  VolumeRestrictions: [
    {
      name: 'rejects when a pod on another node holds a ReadWriteOncePod claim',
      objects: [aClaim({accessMode: 'ReadWriteOncePod'}), aVolume(), neighbour({node: 'b', ...mounting})],
      pod: mounting,
      want: 'node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod',
    },
    {
      name: 'overlooks a user that is only nominated',
      objects: [aClaim({accessMode: 'ReadWriteOncePod'}), aVolume(), nominee(mounting)],
      pod: mounting,
    },
  ],
  VolumeBinding: [
    {name: 'names a missing claim', want: 'persistentvolumeclaim "data" not found'},
    {
      name: 'rejects a claim that is being deleted',
      objects: [aClaim({deletionTimestamp: '2025-01-01T00:00:00Z'}), aVolume()],
      want: 'persistentvolumeclaim "data" is being deleted',
    },
    ...['Bound', 'Lost'].map((phase) => ({
      name: `rejects a ${phase} claim whose volume is gone`,
      objects: [aClaim({phase})],
      want: 'persistentvolumeclaim "data" bound to non-existent persistentvolume "disk"',
    })),
    {
      name: 'follows a claim that names its volume in advance',
      objects: [aClaim({phase: 'Pending'}), aVolume(onlyZone('east'))],
      want: "node(s) didn't match PersistentVolume's node affinity",
    },
  ].map((one) => ({...one, pod: mounting})),
  VolumeZone: [
    {
      name: 'rejects another zone',
      a: inZone('west'),
      objects: [aClaim(), aVolume(inZone('east'))],
      want: 'node(s) had no available volume zone',
    },
    {name: 'skips a malformed list of zones', a: inZone('west'), objects: [aClaim(), aVolume(inZone('east__'))]},
  ].map((one) => ({...one, pod: mounting})),
  PodTopologySpread: [
    {
      name: 'says when the label is missing',
      pod: spread(web, {topologyKey: ZONE}),
      want: "node(s) didn't match pod topology spread constraints (missing required label)",
    },
    {name: 'does not hold for a pod that names the node', pod: {node: 'a', ...spread(web, {topologyKey: ZONE})}},
    {
      name: 'counts a nominated pod on its node',
      objects: [nominee({labels: web})],
      pod: {labels: web, ...spread(web)},
      want: "node(s) didn't match pod topology spread constraints",
    },
    {
      name: 'lets a nominated pod raise the minimum',
      objects: [nominee({labels: web}), neighbour({node: 'b', labels: web})],
      pod: {labels: web, ...spread(web)},
    },
  ],
  InterPodAffinity: [
    {
      name: 'is not attracted by a pod that is only nominated',
      objects: [nominee({labels: web})],
      pod: affinity(web),
      want: "node(s) didn't match pod affinity rules",
    },
    {
      name: 'avoids a nominated pod',
      objects: [nominee({labels: web})],
      pod: antiAffinity(web),
      want: "node(s) didn't match pod anti-affinity rules",
    },
    {
      name: 'is repelled by a nominated pod',
      objects: [nominee(antiAffinity(web))],
      pod: {labels: web, ...antiAffinity({app: 'db'})},
      want: "node(s) didn't satisfy existing pods anti-affinity rules",
    },
    {
      name: "overlooks a nominated pod's terms when no other term is at stake",
      objects: [nominee(antiAffinity(web))],
      pod: {labels: web},
    },
    {
      name: 'is repelled by a bound pod whose selector has several parts',
      objects: [neighbour(antiAffinity({tier: 'front', ...web}))],
      pod: {labels: {...web, rev: '1', tier: 'front'}},
      want: "node(s) didn't satisfy existing pods anti-affinity rules",
    },
    {
      name: "leaves the rest of a nominated pod's zone open",
      a: inZone('east'),
      b: inZone('east'),
      objects: [nominee({labels: web}, 'b')],
      pod: antiAffinity(web, {topologyKey: ZONE}),
    },
    {
      name: 'does not hold for a pod that names the node',
      objects: [neighbour({labels: web})],
      pod: {node: 'a', ...antiAffinity(web)},
    },
  ],
}

for (const [filter, cases] of Object.entries(CASES)) {
  describe(filter, () => {
    for (const {name, a, b, objects = [], pod, want} of cases) {
      it(name, () => {
        const {rejections} = judge(aPod('incoming', pod), aCluster([aNode('a', a), aNode('b', b), ...objects]))
        assert.deepEqual(rejections.a, want && {filter, reason: want})
      })
    }
  })
}

describe('the sets of filters', () => {
  const cluster = aCluster([
    aNode('a'),
    aNode('cordoned', {spec: {unschedulable: true}}),
    aNode('tainted', tainted('NoSchedule')),
    aNode('windows', {operatingSystem: 'windows'}),
    neighbour({...port80, ...antiAffinity(web)}),
  ])
  const pod = {labels: web, ...port80}

  it('leave other pods out of the static verdict', () => {
    assert.deepEqual(judge(aPod('incoming', pod), cluster).feasible, [])
    assert.deepEqual(judge(aPod('incoming', pod), cluster, STATIC_FILTERS).feasible, ['a'])
  })

  it('let a DaemonSet cover nodes where its pod does not fit', () => {
    assert.deepEqual(judge(aPod('incoming', pod), cluster, COVERAGE_FILTERS).feasible, ['a', 'cordoned'])
  })

  it('keep a DaemonSet off a tainted node that it names', () => {
    assert.deepEqual(judge(aPod('incoming', {node: 'tainted'}), cluster, COVERAGE_FILTERS).feasible, [])
  })
})
