// Parts of a pod for `aPod`, and the storage that `mounting` uses.
export const ZONE = 'topology.kubernetes.io/zone'

const rule = (matchLabels, fields) => ({topologyKey: 'kubernetes.io/hostname', labelSelector: {matchLabels}, ...fields})
const required = (kind) => (matchLabels, fields) => ({
  affinity: {[kind]: {requiredDuringSchedulingIgnoredDuringExecution: [rule(matchLabels, fields)]}},
})

export const affinity = required('podAffinity')
export const antiAffinity = required('podAntiAffinity')
export const spread = (matchLabels, fields) => ({
  topologySpreadConstraints: [rule(matchLabels, {maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', ...fields})],
})
export const requesting = (requests) => ({container: {resources: {requests}}})
export const mounting = {volumes: [{name: 'data', persistentVolumeClaim: {claimName: 'data'}}]}

export const aClaim = ({accessMode = 'ReadWriteOnce', volumeName = 'disk', phase = 'Bound', ...metadata} = {}) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  metadata: {name: 'data', namespace: 'default', ...metadata},
  spec: {accessModes: [accessMode], volumeName},
  status: {phase},
})

export const aVolume = ({labels, ...spec} = {}) => ({
  apiVersion: 'v1',
  kind: 'PersistentVolume',
  metadata: {name: 'disk', labels},
  spec,
})
