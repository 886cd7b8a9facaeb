import {object, uid} from './identity.js'

export const ZONE_LABEL = 'topology.kubernetes.io/zone'
export const SANDBOX_LABELS = {'sandbox.example.com/runtime': 'gvisor'}

const KIB_PER_GIB = 1024 * 1024
const RESERVED = {milliCpu: 100, memoryKib: KIB_PER_GIB}

const MACHINES = [
  {name: 'node-a1', zone: 'zone-a', cpus: 4, runtime: 'containerd://2.2.0'},
  {name: 'node-a2', zone: 'zone-a', cpus: 8, runtime: 'containerd://2.2.0'},
  {name: 'node-b1', zone: 'zone-b', cpus: 8, runtime: 'containerd://2.1.4', labels: SANDBOX_LABELS},
  {name: 'node-b2', zone: 'zone-b', cpus: 8, runtime: 'containerd://2.2.0'},
  {name: 'node-c1', zone: 'zone-c', cpus: 8, runtime: 'cri-o://1.34.1'},
  {name: 'node-c2', zone: 'zone-c', cpus: 8, runtime: 'containerd://2.2.0', arch: 'arm64'},
]

const CONDITIONS = [
  {type: 'MemoryPressure', status: 'False', reason: 'KubeletHasSufficientMemory'},
  {type: 'DiskPressure', status: 'False', reason: 'KubeletHasNoDiskPressure'},
  {type: 'PIDPressure', status: 'False', reason: 'KubeletHasSufficientPID'},
  {type: 'Ready', status: 'True', reason: 'KubeletReady'},
]

function node({name, zone, cpus, runtime, arch = 'amd64', labels}, index) {
  const memoryKib = cpus * 4 * KIB_PER_GIB
  const podCIDR = `10.244.${index}.0/24`
  const metadata = {
    name,
    labels: {
      'kubernetes.io/arch': arch,
      'kubernetes.io/hostname': name,
      'kubernetes.io/os': 'linux',
      'node.kubernetes.io/instance-type': `${arch}-${cpus}cpu`,
      'topology.kubernetes.io/region': 'region-1',
      [ZONE_LABEL]: zone,
      ...labels,
    },
  }
  return object('v1', 'Node', metadata, {
    spec: {podCIDR, podCIDRs: [podCIDR]},
    status: {
      addresses: [
        {type: 'InternalIP', address: `192.0.2.${11 + index}`},
        {type: 'Hostname', address: name},
      ],
      capacity: {cpu: `${cpus}`, 'ephemeral-storage': '100Gi', memory: `${memoryKib}Ki`, pods: '110'},
      allocatable: {
        cpu: `${cpus * 1000 - RESERVED.milliCpu}m`,
        'ephemeral-storage': '90Gi',
        memory: `${memoryKib - RESERVED.memoryKib}Ki`,
        pods: '110',
      },
      conditions: CONDITIONS,
      nodeInfo: {
        architecture: arch,
        bootID: uid('boot', name),
        containerRuntimeVersion: runtime,
        kernelVersion: `6.12.48+deb13-${arch}`,
        kubeProxyVersion: '',
        kubeletVersion: 'v1.34.1',
        machineID: uid('machine', name).replaceAll('-', ''),
        operatingSystem: 'linux',
        osImage: 'Debian GNU/Linux 13 (trixie)',
        systemUUID: uid('machine', name),
      },
    },
  })
}

export const nodes = MACHINES.map(node)

export function nodeNamed(name) {
  const found = nodes.find(({metadata}) => metadata.name === name)
  if (!found) throw new Error(`there is no node ${name}`)
  return found
}
