// What runs where. The placement ignores syscalls, as the default scheduler does, and leaves:
//
//   node-a1   web servers with like profiles: the best node for examples/pod.yaml
//   node-a2   confined servers of many kinds
//   node-b1   confined servers beside one RuntimeDefault workload
//   node-b2   confined servers beside one unconfined workload: the worst node
//   node-c1   mostly RuntimeDefault pods
//   node-c2   arm64, so no recorded profile; RuntimeDefault pods beside an unconfined and a privileged one
//
// `on` has a node for each replica. `profile` names a recorded server, `seccomp` is any other profile type, and with
// neither the pod sets nothing. `requests` is [cpu, memory]. `pod` and `container` are further fields of those.
import {nodes, SANDBOX_LABELS} from './nodes.js'

const on = (...names) => names.map((name) => `node-${name}`)
const everyNode = nodes.map(({metadata}) => metadata.name)
const within = (namespace, entries) => entries.map((entry) => ({kind: 'Deployment', namespace, ...entry}))

const SMALL = ['100m', '128Mi']
const MEDIUM = ['250m', '512Mi']
const LARGE = ['1', '2Gi']
const PRIVILEGED = {securityContext: {privileged: true}}

export const workloads = [
  ...within('kube-system', [
    {
      kind: 'DaemonSet',
      name: 'kube-proxy',
      image: 'registry.k8s.io/kube-proxy:v1.34.1',
      requests: SMALL,
      on: everyNode,
      pod: {hostNetwork: true, priorityClassName: 'system-node-critical', priority: 2_000_001_000},
      container: PRIVILEGED,
    },
  ]),

  ...within('monitoring', [
    {
      kind: 'DaemonSet',
      name: 'node-metrics',
      image: 'telegraf:1.36',
      requests: SMALL,
      on: everyNode,
      pod: {hostNetwork: true, hostPID: true},
      container: {ports: [{name: 'metrics', containerPort: 9273, hostPort: 9273, protocol: 'TCP'}]},
    },
  ]),

  ...within('web', [
    {name: 'site', image: 'nginx:1.22', profile: 'nginx', requests: SMALL, on: on('a1', 'a1', 'b2'), minAvailable: 2},
    {name: 'docs', image: 'nginx:1.22', profile: 'nginx', requests: SMALL, on: on('a1', 'a1')},
    {name: 'assets', image: 'lighttpd:1.4', profile: 'lighttpd', requests: SMALL, on: on('a1', 'a1', 'b1')},
    {name: 'wiki', image: 'httpd:2.4', profile: 'apache2', requests: MEDIUM, on: on('b1', 'b2')},
    {name: 'gateway', image: 'haproxy:2.6', profile: 'haproxy', requests: MEDIUM, on: on('a2', 'b1', 'c1')},
  ]),

  ...within('data', [
    {
      kind: 'StatefulSet',
      name: 'postgres',
      image: 'postgres:15',
      profile: 'postgres',
      requests: ['2', '8Gi'],
      on: on('a2'),
      storage: {size: '50Gi', mountPath: '/var/lib/postgresql/data'},
      minAvailable: 1,
    },
    {kind: 'StatefulSet', name: 'redis', image: 'redis:7.0', profile: 'redis', requests: MEDIUM, on: on('a2', 'b2')},
    {name: 'memcached', image: 'memcached:1.6', profile: 'memcached', requests: MEDIUM, on: on('a2', 'b1', 'b2')},
    {name: 'broker', image: 'eclipse-mosquitto:2.0', profile: 'mosquitto', requests: SMALL, on: on('a2', 'b2')},
    {name: 'queue', image: 'beanstalkd:1.12', profile: 'beanstalkd', requests: SMALL, on: on('a2', 'b1')},
  ]),

  ...within('dns', [
    {name: 'resolver', image: 'unbound:1.17', profile: 'unbound', requests: SMALL, on: on('a2', 'b2')},
    {name: 'forwarder', image: 'dnsmasq:2.90', profile: 'dnsmasq', requests: SMALL, on: on('a2', 'b1')},
  ]),

  ...within('apps', [
    {name: 'api', image: 'node:22', seccomp: 'RuntimeDefault', requests: MEDIUM, on: on('b1', 'c1', 'c1', 'c2')},
    {name: 'worker', image: 'python:3.13', seccomp: 'RuntimeDefault', requests: MEDIUM, on: on('c1', 'c1', 'c2', 'c2')},
    {name: 'search', image: 'solr:9', seccomp: 'RuntimeDefault', requests: LARGE, on: on('c1', 'c2')},
    {name: 'billing', image: 'tomcat:9', requests: LARGE, on: on('b2', 'b2')},
  ]),

  ...within('ci', [
    {name: 'builder', image: 'docker:28-dind', requests: LARGE, on: on('c2'), container: PRIVILEGED},
    {kind: 'Job', name: 'tests', image: 'golang:1.25', seccomp: 'Unconfined', requests: LARGE, on: on('c2')},
    {
      name: 'preview',
      image: 'node:22',
      requests: MEDIUM,
      on: on('b1'),
      pod: {runtimeClassName: 'gvisor', nodeSelector: SANDBOX_LABELS},
    },
  ]),
]
