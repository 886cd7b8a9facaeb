// A pod with all that the API server and a kubelet put into one: about 13 kB as kubectl prints it.
import {createHash} from 'node:crypto'

export const TIME = '2026-01-15T08:00:00Z'
export const digest = (text, length = 64) => createHash('sha256').update(text).digest('hex').slice(0, length)
export const uidOf = (text) => digest(text, 32).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')

const fieldRef = (fieldPath) => ({apiVersion: 'v1', fieldPath})
const probe = (path) => ({
  failureThreshold: 3,
  httpGet: {path, port: 8080, scheme: 'HTTP'},
  periodSeconds: 10,
  successThreshold: 1,
  timeoutSeconds: 1,
})

function containersOf({name, namespace, privileged, requests, sidecar}, mounts) {
  const container = (role, fields) => ({
    ...fields,
    image: `${namespace}/${name}-${role}:2.4`,
    imagePullPolicy: 'IfNotPresent',
    name: role,
    securityContext: privileged ? {privileged} : {allowPrivilegeEscalation: false, capabilities: {drop: ['ALL']}},
    terminationMessagePath: '/dev/termination-log',
    terminationMessagePolicy: 'File',
    volumeMounts: mounts,
  })
  const app = container('app', {
    env: [
      {name: 'NAMESPACE', valueFrom: {fieldRef: fieldRef('metadata.namespace')}},
      {name: 'GREETING', value: '{"text":"grüß dich \\"}]\\\\"}'},
      {name: 'SESSION_KEY', value: digest(`session ${name}`, 40)},
      {name: 'SIGNING_KEY', value: digest(`signing ${name}`, 50)},
    ],
    livenessProbe: probe('/live'),
    ports: [{containerPort: 8080, name: 'http', protocol: 'TCP'}],
    readinessProbe: probe('/ready'),
    resources: {limits: {memory: '1Gi'}, requests},
  })
  return sidecar ? [app, container('mesh', {resources: {requests: {cpu: '10m', memory: '32Mi'}}})] : [app]
}

/** The pod's own rules of placement, or the pin of a DaemonSet's. */
export function rulesOf({name, agent, constraint}, nodeName) {
  const labelSelector = {matchLabels: {app: name}}
  const required = (value) => ({requiredDuringSchedulingIgnoredDuringExecution: value})
  if (agent) {
    const nodeSelectorTerms = [{matchFields: [{key: 'metadata.name', operator: 'In', values: [nodeName]}]}]
    return {affinity: {nodeAffinity: required({nodeSelectorTerms})}}
  }
  if (constraint === 'apart')
    return {affinity: {podAntiAffinity: required([{labelSelector, topologyKey: 'kubernetes.io/hostname'}])}}
  if (constraint !== 'spread') return {}
  const topologyKey = 'topology.kubernetes.io/zone'
  return {topologySpreadConstraints: [{labelSelector, maxSkew: 2, topologyKey, whenUnsatisfiable: 'DoNotSchedule'}]}
}

function statusOf(name, containers, serial) {
  const podIP = `10.${64 + (serial >> 16)}.${(serial >> 8) & 255}.${serial & 255}`
  const conditions = ['PodReadyToStartContainers', 'Initialized', 'Ready', 'ContainersReady', 'PodScheduled']
  return {
    conditions: conditions.map((type) => ({lastProbeTime: null, lastTransitionTime: TIME, status: 'True', type})),
    containerStatuses: containers.map(({name: role, image, resources, volumeMounts}) => ({
      containerID: `containerd://${digest(`${name} ${role}`)}`,
      image,
      imageID: `${image.split(':')[0]}@sha256:${digest(image)}`,
      lastState: {},
      name: role,
      ready: true,
      resources,
      restartCount: 0,
      started: true,
      state: {running: {startedAt: TIME}},
      volumeMounts,
    })),
    hostIP: '10.0.0.1',
    hostIPs: [{ip: '10.0.0.1'}],
    phase: 'Running',
    podIP,
    podIPs: [{ip: podIP}],
    qosClass: 'Burstable',
    startTime: TIME,
  }
}

export function aStoredPod(workload, nodeName, serial) {
  const {name: app, namespace, agent, seccompProfile} = workload
  const hash = digest(app, 10)
  const owner = agent ? {kind: 'DaemonSet', name: app} : {kind: 'ReplicaSet', name: `${app}-${hash}`}
  const name = `${owner.name}-${digest(`${app} ${serial}`, 7)}`
  const token = `kube-api-access-${digest(name, 5)}`
  const containers = containersOf(workload, [
    {mountPath: '/etc/app', name: 'settings'},
    {mountPath: '/var/run/secrets/kubernetes.io/serviceaccount', name: token, readOnly: true},
  ])
  const sources = [
    {serviceAccountToken: {expirationSeconds: 3607, path: 'token'}},
    {configMap: {items: [{key: 'ca.crt', path: 'ca.crt'}], name: 'kube-root-ca.crt'}},
    {downwardAPI: {items: [{fieldRef: fieldRef('metadata.namespace'), path: 'namespace'}]}},
  ]
  const brief = (key) => ({
    effect: 'NoExecute',
    key: `node.kubernetes.io/${key}`,
    operator: 'Exists',
    tolerationSeconds: 300,
  })
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      annotations: {'checksum/settings': digest(`settings ${app}`)},
      creationTimestamp: TIME,
      generateName: `${owner.name}-`,
      labels: {app, team: namespace, [agent ? 'controller-revision-hash' : 'pod-template-hash']: hash},
      name,
      namespace,
      ownerReferences: [{apiVersion: 'apps/v1', blockOwnerDeletion: true, controller: true, ...owner, uid: uidOf(app)}],
      uid: uidOf(name),
    },
    spec: {
      ...rulesOf(workload, nodeName),
      containers,
      dnsPolicy: 'ClusterFirst',
      enableServiceLinks: true,
      nodeName,
      restartPolicy: 'Always',
      schedulerName: 'default-scheduler',
      securityContext: {seccompProfile},
      serviceAccountName: 'default',
      terminationGracePeriodSeconds: 30,
      tolerations: agent ? [{operator: 'Exists'}] : [brief('not-ready'), brief('unreachable')],
      volumes: [
        {configMap: {defaultMode: 420, name: app}, name: 'settings'},
        {name: token, projected: {defaultMode: 420, sources}},
      ],
    },
    status: statusOf(name, containers, serial),
  }
}
