import {controllers, DEFAULT_TOLERATIONS} from './controllers.js'
import {CREATED, object} from './identity.js'
import {nodeNamed} from './nodes.js'
import {appLabels, profilePath} from './policies.js'
import {claimName, VOLUME_NAME} from './storage.js'

const CONDITIONS = ['Initialized', 'Ready', 'ContainersReady', 'PodScheduled'].map((type) => ({type, status: 'True'}))

function securityContext({profile, seccomp}) {
  if (profile) return {seccompProfile: {type: 'Localhost', localhostProfile: profilePath(profile)}}
  return seccomp ? {seccompProfile: {type: seccomp}} : {}
}

function container({name, image, requests: [cpu, memory], storage, container: extra}) {
  return {
    name,
    image,
    resources: {limits: {memory}, requests: {cpu, memory}},
    ...(storage && {volumeMounts: [{name: VOLUME_NAME, mountPath: storage.mountPath}]}),
    ...extra,
  }
}

function status(workload, node, host) {
  const hostIP = node.status.addresses[0].address
  const {name, image} = workload
  return {
    phase: 'Running',
    conditions: CONDITIONS,
    containerStatuses: [
      {name, image, imageID: '', ready: true, started: true, restartCount: 0, state: {running: {startedAt: CREATED}}},
    ],
    hostIP,
    podIP: workload.pod?.hostNetwork ? hostIP : node.spec.podCIDR.replace('0/24', host),
    qosClass: 'Burstable',
    startTime: CREATED,
  }
}

function pod({workload, nodeName, index}, position) {
  const {spec, labels, ...identity} = controllers[workload.kind](workload, index)
  const metadata = {...identity, namespace: workload.namespace, labels: {...appLabels(workload), ...labels}}
  const volume = {name: VOLUME_NAME, persistentVolumeClaim: {claimName: claimName(workload, index)}}
  return object('v1', 'Pod', metadata, {
    spec: {
      nodeName,
      containers: [container(workload)],
      securityContext: securityContext(workload),
      priority: 0,
      restartPolicy: 'Always',
      schedulerName: 'default-scheduler',
      serviceAccountName: 'default',
      tolerations: DEFAULT_TOLERATIONS,
      ...(workload.storage && {volumes: [volume]}),
      ...spec,
      ...workload.pod,
    },
    status: status(workload, nodeNamed(nodeName), position + 2),
  })
}

export function podsOf(workloads) {
  return workloads.flatMap((workload) => workload.on.map((nodeName, index) => ({workload, nodeName, index}))).map(pod)
}
