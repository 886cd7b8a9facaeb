// A bound volume and claim for each replica of a StatefulSet. The volume holds its pod to one zone.
import {object, uid} from './identity.js'
import {nodeNamed, ZONE_LABEL} from './nodes.js'
import {appLabels} from './policies.js'

export const VOLUME_NAME = 'data'

export const claimName = (workload, index) => `${VOLUME_NAME}-${workload.name}-${index}`

function boundPair(workload, index) {
  const {namespace} = workload
  const name = claimName(workload, index)
  const claimUid = uid('PersistentVolumeClaim', name, namespace)
  const volumeName = `pvc-${claimUid}`
  const zone = nodeNamed(workload.on[index]).metadata.labels[ZONE_LABEL]
  const capacity = {storage: workload.storage.size}
  const terms = {accessModes: ['ReadWriteOnce'], storageClassName: 'standard', volumeMode: 'Filesystem'}

  const volume = {
    spec: {
      ...terms,
      capacity,
      claimRef: {apiVersion: 'v1', kind: 'PersistentVolumeClaim', name, namespace, uid: claimUid},
      csi: {driver: 'disk.csi.example.com', volumeHandle: volumeName},
      nodeAffinity: {
        required: {nodeSelectorTerms: [{matchExpressions: [{key: ZONE_LABEL, operator: 'In', values: [zone]}]}]},
      },
      persistentVolumeReclaimPolicy: 'Delete',
    },
    status: {phase: 'Bound'},
  }
  const claim = {
    spec: {...terms, resources: {requests: capacity}, volumeName},
    status: {phase: 'Bound', accessModes: terms.accessModes, capacity},
  }
  // The scheduler takes a claim for bound only when it has this annotation.
  const annotations = {'pv.kubernetes.io/bind-completed': 'yes'}
  return [
    object('v1', 'PersistentVolume', {name: volumeName}, volume),
    object('v1', 'PersistentVolumeClaim', {name, namespace, labels: appLabels(workload), annotations}, claim),
  ]
}

export const volumesOf = (workload) => workload.on.flatMap((_node, index) => boundPair(workload, index))
