// What each controller adds to the pods that it makes: a name, labels, an owner and some of the spec.
import {suffix, uid} from './identity.js'

const NOT_READY = ['not-ready', 'unreachable']
const NODE_PROBLEMS = ['disk-pressure', 'memory-pressure', 'pid-pressure', 'unschedulable']

const tolerate = (effect) => (taint) => ({key: `node.kubernetes.io/${taint}`, operator: 'Exists', effect})

// Admission gives these to every pod that does not bring its own.
export const DEFAULT_TOLERATIONS = NOT_READY.map(tolerate('NoExecute')).map((t) => ({...t, tolerationSeconds: 300}))

function ownedBy(apiVersion, kind, name, namespace) {
  return [{apiVersion, kind, name, uid: uid(kind, name, namespace), controller: true, blockOwnerDeletion: true}]
}

const revisionOf = ({namespace, name}) => suffix(`${namespace}/${name}`, 10)
const generated = (prefix, index) => ({
  name: `${prefix}-${suffix(`${prefix}/${index}`, 5)}`,
  generateName: `${prefix}-`,
})

function deployment(workload, index) {
  const hash = revisionOf(workload)
  const replicaSet = `${workload.name}-${hash}`
  return {
    ...generated(replicaSet, index),
    labels: {'pod-template-hash': hash},
    ownerReferences: ownedBy('apps/v1', 'ReplicaSet', replicaSet, workload.namespace),
  }
}

function statefulSet(workload, index) {
  const name = `${workload.name}-${index}`
  return {
    name,
    generateName: `${workload.name}-`,
    labels: {
      'apps.kubernetes.io/pod-index': `${index}`,
      'controller-revision-hash': `${workload.name}-${revisionOf(workload)}`,
      'statefulset.kubernetes.io/pod-name': name,
    },
    ownerReferences: ownedBy('apps/v1', 'StatefulSet', workload.name, workload.namespace),
    spec: {hostname: name, subdomain: workload.name},
  }
}

function daemonSet(workload, index) {
  const pin = {matchFields: [{key: 'metadata.name', operator: 'In', values: [workload.on[index]]}]}
  const problems = workload.pod?.hostNetwork ? [...NODE_PROBLEMS, 'network-unavailable'] : NODE_PROBLEMS
  return {
    ...generated(workload.name, index),
    labels: {'controller-revision-hash': revisionOf(workload), 'pod-template-generation': '1'},
    ownerReferences: ownedBy('apps/v1', 'DaemonSet', workload.name, workload.namespace),
    spec: {
      affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [pin]}}},
      tolerations: [...NOT_READY.map(tolerate('NoExecute')), ...problems.map(tolerate('NoSchedule'))],
    },
  }
}

function job({name, namespace}, index) {
  const jobUid = uid('Job', name, namespace)
  return {
    ...generated(name, index),
    labels: {
      'batch.kubernetes.io/controller-uid': jobUid,
      'batch.kubernetes.io/job-name': name,
      'controller-uid': jobUid,
      'job-name': name,
    },
    ownerReferences: ownedBy('batch/v1', 'Job', name, namespace),
    spec: {restartPolicy: 'Never'},
  }
}

export const controllers = {Deployment: deployment, StatefulSet: statefulSet, DaemonSet: daemonSet, Job: job}
