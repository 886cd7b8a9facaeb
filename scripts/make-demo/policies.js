// The objects that say what pods may do: namespaces, profiles, limits and budgets.
import {object} from './identity.js'
import {SANDBOX_LABELS} from './nodes.js'

export const appLabels = ({name}) => ({'app.kubernetes.io/name': name})
export const profilePath = (name) => `operator/${name}.json`

const POD_SECURITY_LEVELS = {
  apps: 'baseline',
  ci: 'privileged',
  data: 'baseline',
  default: 'baseline',
  dns: 'baseline',
  'kube-system': 'privileged',
  monitoring: 'privileged',
  shop: 'baseline',
  web: 'baseline',
}

export const namespaces = Object.entries(POD_SECURITY_LEVELS).map(([name, level]) => {
  const labels = {'kubernetes.io/metadata.name': name, 'pod-security.kubernetes.io/enforce': level}
  return object('v1', 'Namespace', {name, labels}, {spec: {finalizers: ['kubernetes']}, status: {phase: 'Active'}})
})

export const runtimeClass = object(
  'node.k8s.io/v1',
  'RuntimeClass',
  {name: 'gvisor'},
  {handler: 'runsc', scheduling: {nodeSelector: SANDBOX_LABELS}},
)

export const limitRange = object(
  'v1',
  'LimitRange',
  {name: 'defaults', namespace: 'shop'},
  {spec: {limits: [{type: 'Container', default: {memory: '512Mi'}, defaultRequest: {cpu: '100m', memory: '128Mi'}}]}},
)

export function seccompProfile(name, names) {
  const body = {
    spec: {defaultAction: 'SCMP_ACT_ERRNO', syscalls: [{action: 'SCMP_ACT_ALLOW', names}]},
    status: {localhostProfile: profilePath(name), status: 'Installed'},
  }
  return object('security-profiles-operator.x-k8s.io/v1', 'SeccompProfile', {name}, body)
}

export function disruptionBudget(workload) {
  const {name, namespace, minAvailable} = workload
  const replicas = workload.on.length
  const body = {
    spec: {minAvailable, selector: {matchLabels: appLabels(workload)}},
    status: {
      currentHealthy: replicas,
      desiredHealthy: minAvailable,
      disruptionsAllowed: replicas - minAvailable,
      expectedPods: replicas,
      observedGeneration: 1,
    },
  }
  return object('policy/v1', 'PodDisruptionBudget', {name, namespace, generation: 1}, body)
}
