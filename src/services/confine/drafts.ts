import {isDeepStrictEqual} from 'node:util'
import type {Cluster} from '../../cluster/cluster.js'
import {residentsOf} from '../../cluster/resident.js'
import type {TemplateEdit} from '../../edit/change.js'
import {quiet, type Warn} from '../../errors/warnings.js'
import {podOs} from '../../filters/node-os.js'
import {runsImage} from '../../kube/image.js'
import type {PodSpec, SeccompProfileRef} from '../../kube/pod-spec.js'
import type {Pod} from '../../kube/pod.js'
import {remember} from '../../kube/remember.js'
import type {Narrowed} from '../../narrow/narrowing.js'
import {possibleContainers} from '../../policy/containers.js'
import type {ContainerOnPlatform} from '../../policy/subject.js'
import type {ConfinedContainer} from '../../reports/confine.js'
import {editedSpec, type Editable} from '../../rollout/editable.js'
import {profileOf} from '../../workloads/admission/profile-binding.js'
import {bindingsInForce} from '../../workloads/admission/rebinding.js'
import {admittedContainers} from '../../workloads/admission/step.js'
import type {Advise} from './advice.js'
import type {NamedProfile, ProfileNames} from './profiles.js'

/** The change to one workload, before it is checked. */
export interface Draft {
  editable: Editable
  edits: TemplateEdit[]
  containers: ConfinedContainer[]
  profiles: NamedProfile[]
  /** Sentences on what it needs and does not get. */
  skips: string[]
  notes: string[]
}

export interface DraftContext {
  cluster: Cluster
  advise: Advise
  names: ProfileNames
  /** A pod's own profile binds its pause container too, whose calls no recording shows. */
  mayUsePodLevel: boolean
  warn: Warn
}

/** One container, with the profile that it is to get. */
interface Wish {
  today: ContainerOnPlatform[]
  /** It has no profile of its own, and so takes the pod's. */
  inherits: boolean
  advice: Narrowed
  profile?: NamedProfile
  ref?: SeccompProfileRef
}

export const PROFILE_PATH = ['securityContext', 'seccompProfile']
const nameOf = ({today}: Wish) => today[0]!.name

export function draftFor(editable: Editable, context: DraftContext): Draft {
  const none: Draft = {editable, edits: [], containers: [], profiles: [], skips: [], notes: []}
  if (podOs(editable.pod.spec) !== 'linux')
    return {...none, skips: ['It is a Windows pod, and Windows has no seccomp.']}
  const wishes = wishesOf(editable, context)
  if (wishes.every(({advice}) => !advice)) return none
  const reason = whyLeftAlone(editable, context.cluster)
  if (reason) return {...none, skips: [reason]}

  const podLevel = context.mayUsePodLevel ? podLevelFor(wishes, editable) : undefined
  const draft = {...none, edits: podLevel ? [{path: PROFILE_PATH, set: podLevel}] : ([] as TemplateEdit[])}
  for (const wish of wishes) {
    const {advice, ref, profile, today} = wish
    if (!advice) continue
    const name = nameOf(wish)
    const isCovered = podLevel !== undefined && wish.inherits
    const skip = 'skip' in advice ? advice.skip : whyUnreachable(name, isCovered, editable, context.cluster)
    if (skip !== undefined) draft.skips.push(`Container "${name}": ${skip}`)
    if (skip !== undefined || 'skip' in advice) continue
    if (!isCovered) draft.edits.push({container: name, path: PROFILE_PATH, set: ref})
    const from = today[0]!.localhostProfile ?? today[0]!.seccomp
    draft.containers.push({name, from, to: ref!.localhostProfile ?? ref!.type, cut: advice.cut})
    draft.notes.push(...advice.notes)
    if (profile) draft.profiles.push(profile)
    if ('left' in advice) draft.skips.push(...advice.left.map((sentence) => `Container "${name}": ${sentence}`))
  }
  return draft.containers.length > 0 ? draft : {...draft, edits: []}
}

const editedSpecs = new WeakMap<readonly TemplateEdit[], Map<PodSpec, PodSpec>>()

/** Pods that share a spec share the edited one too, so that it is resolved only once. */
export function editedPod(pod: Pod, edits: readonly TemplateEdit[]): Pod {
  const known = remember(editedSpecs, edits, () => new Map<PodSpec, PodSpec>())
  return {...pod, spec: remember(known, pod.spec, (spec) => editedSpec(spec, edits))}
}

function wishesOf(editable: Editable, {cluster, advise, names, warn}: DraftContext): Wish[] {
  const {pod} = editable
  const taken = new Set(residentsOf(cluster, editable.running).map(({node}) => node))
  const all = possibleContainers(cluster, pod, taken, editable.workload ? warn : quiet)
  return admittedContainers(pod.spec).flatMap((container): Wish[] => {
    const today = all.filter(({name}) => name === container.name)
    if (today.length === 0) return []
    const advice = advise(editable, today)
    const inherits = !profileOf(container)
    if (!advice || 'skip' in advice) return [{today, advice, inherits}]
    if ('useRuntimeDefault' in advice) return [{today, advice, inherits, ref: {type: 'RuntimeDefault'}}]
    const profile = names.of(advice.seccomp, pod.namespace)
    return [{today, advice, inherits, profile, ref: {type: 'Localhost', localhostProfile: profile.localhostProfile}}]
  })
}

function whyLeftAlone({pod, template}: Editable, {measure}: Cluster): string | undefined {
  const inclusion = measure.inclusionOf(pod)
  if (inclusion === 'excluded') return 'Its namespace is set aside by --exclude-namespace.'
  if (typeof template === 'string') return template
  return inclusion === 'agent'
    ? 'It is a node agent, and those often need more than a default permits. --include-node-agents confines it too.'
    : undefined
}

/** The profile to set on the pod, if all the containers that take the pod's are to get that same one. */
function podLevelFor(wishes: readonly Wish[], {running}: Editable): SeccompProfileRef | undefined {
  const heirs = wishes.filter(({inherits, today}) => inherits && today[0]!.seccomp !== 'privileged')
  const wanted = heirs[0]?.ref
  if (!wanted || !heirs.every(({ref}) => isDeepStrictEqual(ref, wanted))) return undefined
  // RuntimeDefault follows each container's capabilities, so a fixed copy could widen a sidecar that we have not seen.
  const replacesDefault =
    wanted.type === 'Localhost' && heirs[0]!.today.some(({confinement}) => confinement === 'runtime-default')
  return replacesDefault && running.length === 0 ? undefined : wanted
}

/** Why an edit of the template would not decide this container's profile. */
function whyUnreachable(
  name: string,
  isCovered: boolean,
  {pod, containers}: Editable,
  cluster: Cluster,
): string | undefined {
  const container = admittedContainers(pod.spec).find((one) => one.name === name)
  const binding =
    container && bindingsInForce(pod, cluster).find(({image, overwrites}) => overwrites && runsImage(container, image))
  if (binding) return `${binding.title} overwrites its profile. Change the profile that the binding names.`
  return isCovered || containers.includes(name)
    ? undefined
    : "It is not in the pod's template. Set its profile where it is injected."
}
