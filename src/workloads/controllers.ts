import type {Labels, Toleration} from '../kube/fields.js'
import type {Owner, Pod} from '../kube/pod.js'

/** What a controller puts on the pods of the object `name`. `revision` stands for the hashes and ids that it makes up. */
export type Controller = (name: string, revision: string) => {owner: Owner; labels?: Labels}

const throughReplicaSet =
  (label: string): Controller =>
  (name, revision) => ({owner: {kind: 'ReplicaSet', name: `${name}-${revision}`}, labels: {[label]: revision}})

function ofJob(name: string, uid: string, more?: Labels): ReturnType<Controller> {
  const labels = {
    'job-name': name,
    'batch.kubernetes.io/job-name': name,
    'controller-uid': uid,
    'batch.kubernetes.io/controller-uid': uid,
  }
  return {owner: {kind: 'Job', name}, labels: {...labels, ...more}}
}

/** `Service` is Knative's. */
export const CONTROLLERS = {
  Deployment: throughReplicaSet('pod-template-hash'),
  Rollout: throughReplicaSet('rollouts-pod-template-hash'),
  StatefulSet: (name, revision) => ({
    owner: {kind: 'StatefulSet', name},
    labels: {'controller-revision-hash': `${name}-${revision}`},
  }),
  DaemonSet: (name, revision) => ({owner: {kind: 'DaemonSet', name}, labels: {'controller-revision-hash': revision}}),
  Job: (name, revision) => ofJob(name, revision),
  // The digits are the scheduled time in minutes since 1970: one that no Job has yet.
  CronJob: (name, revision) => ofJob(`${name}-49999999`, revision),
  ScaledJob: (name, revision) => ofJob(`${name}-${revision}`, revision, {'scaledjob.keda.sh/name': name}),
  DeploymentConfig: (name, revision) => ({
    owner: {kind: 'ReplicationController', name: `${name}-${revision}`},
    labels: {deploymentconfig: name, deployment: `${name}-${revision}`},
  }),
  Service: (name, revision) => ({
    owner: {kind: 'ReplicaSet', name: `${name}-deployment-${revision}`},
    labels: {
      'pod-template-hash': revision,
      'serving.knative.dev/service': name,
      'serving.knative.dev/configuration': name,
      'serving.knative.dev/revision': `${name}-${revision}`,
    },
  }),
} satisfies Record<string, Controller>

const tolerate = (effect: string, ...conditions: string[]): Toleration[] =>
  conditions.map((condition) => ({key: `node.kubernetes.io/${condition}`, operator: 'Exists', effect}))

/** The tolerations that the DaemonSet controller adds, whatever the template says. */
export function daemonTolerations(hostNetwork: boolean | undefined): Toleration[] {
  return [
    ...tolerate('NoExecute', 'not-ready', 'unreachable'),
    ...tolerate('NoSchedule', 'disk-pressure', 'memory-pressure', 'pid-pressure', 'unschedulable'),
    ...(hostNetwork ? tolerate('NoSchedule', 'network-unavailable') : []),
  ]
}

/** The pod that a controller would ask the API server for. */
export function controlled(pod: Pod, {owner, labels}: ReturnType<Controller>): Pod {
  const owned = {...pod, owner, labels: {...pod.labels, ...labels}}
  if (owner.kind !== 'DaemonSet') return owned
  const tolerations = [...(pod.spec.tolerations ?? []), ...daemonTolerations(pod.spec.hostNetwork)]
  return {...owned, pinned: true, spec: {...pod.spec, tolerations}}
}
