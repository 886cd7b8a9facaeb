import {isDeepStrictEqual} from 'node:util'
import {residentsOf} from '../../cluster/resident.js'
import {patched, type TemplateEdit} from '../../edit/change.js'
import {quiet} from '../../errors/warnings.js'
import type {SeccompProfileRef} from '../../kube/pod-spec.js'
import type {Pod} from '../../kube/pod.js'
import {admitLocally} from '../../load/admit-workloads.js'
import type {Inputs} from '../../load/open-inputs.js'
import {possibleContainers} from '../../policy/containers.js'
import {Predecessors, revisionsOf} from '../../policy/predecessors.js'
import type {Editable} from '../../rollout/editable.js'
import {profileRefOf} from '../../seccomp/declared.js'
import {describeWidening} from '../../seccomp/widening.js'
import {admittedContainers} from '../../workloads/admission/step.js'
import {expandWorkloads} from '../../workloads/expand.js'
import {usableTemplates} from '../../workloads/templates.js'
import {editedPod, PROFILE_PATH, type Draft} from './drafts.js'

/**
 * Holds each draft to the comparison behind `check --no-widening`, against its manifest and its running pods alike. One
 * that fails comes back with the reason, and without its edits. The drafts' profiles must be installed.
 */
export function verified(drafts: readonly Draft[], inputs: Inputs): Draft[] {
  const {cluster} = inputs
  const predecessors = new Predecessors(cluster)
  return drafts.map((draft) => {
    const {editable, edits} = draft
    if (edits.length === 0) return draft
    const live = editable.running.filter(({terminating}) => !terminating)
    const taken = new Set(residentsOf(cluster, live).map(({node}) => node))
    const whyWider = (next: Pod, formers: Pod[]) => {
      const containers = possibleContainers(cluster, {...next, nodeName: editable.pod.nodeName}, taken, quiet)
      const wider = predecessors.firstWider(containers, formers)
      return wider ? `container "${wider.name}" ${describeWidening(wider.widening!)}` : undefined
    }
    const today = editable.pod
    const edited = (some: TemplateEdit[]) => editedPod(today, some)
    const readmitted = readmit(draft, inputs)
    const others = editable.workload ? [] : revisionsOf(live).filter(({spec}) => !isDeepStrictEqual(spec, today.spec))
    const why = whyWider(edited(edits), [today, ...others]) ?? (readmitted && whyWider(readmitted, [editable.pod]))
    const none = {editable, edits: [], containers: [], profiles: [], notes: []}
    if (why) return {...none, skips: [`The change would widen it, and is not made: ${why}.`]}

    const carried = runningProfiles(editable, live)
    if (!carried || !whyWider(edited(edits), [edited([...edits, ...carried.edits])])) return draft
    const skip =
      'Its pods run with a narrower profile than it would get, so the manifest gets that one. Keep that profile in the cluster.'
    return {...none, ...carried, skips: [skip]}
  })
}

/** For the containers to which the manifest gives no filter, those that they run with, as a webhook or an earlier run set them. */
function runningProfiles(editable: Editable, live: readonly Pod[]): Pick<Draft, 'edits' | 'containers'> | undefined {
  const {workload, pod, containers} = editable
  const isFilter = (ref?: SeccompProfileRef) => ref?.type === 'RuntimeDefault' || ref?.type === 'Localhost'
  const refIn = ({spec}: Pod, name: string) => {
    const container = admittedContainers(spec).find((one) => one.name === name)
    return container && profileRefOf(container, spec)
  }
  const open = workload ? containers.filter((name) => !isFilter(refIn(pod, name))) : []
  const found = open.map((name) => {
    const refs = revisionsOf(live)
      .map((one) => refIn(one, name))
      .filter(isFilter)
    return {name, ref: refs.find((ref) => ref!.type === 'Localhost') ?? refs[0]}
  })
  if (!found.some(({ref}) => ref)) return undefined
  const given = found.map(({name, ref = {type: 'RuntimeDefault'}}) => ({name, ref}))
  return {
    edits: given.map(({name, ref}) => ({container: name, path: PROFILE_PATH, set: ref})),
    containers: given.map(({name, ref}) => ({
      name,
      from: refIn(pod, name)?.type ?? 'unset',
      to: ref.localhostProfile ?? ref.type,
      cut: [],
    })),
  }
}

/** The pod of the edited manifest. An edit can change which ProfileBinding applies. */
function readmit({editable: {workload, template}, edits}: Draft, {cluster, namespace}: Inputs): Pod | undefined {
  if (!workload || typeof template === 'string') return undefined
  const manifest = {...workload.manifest, value: patched(workload.manifest.value, {...template, edits})}
  const templates = usableTemplates(cluster.list('ExpansionTemplate'), quiet)
  const again = expandWorkloads([manifest], namespace, quiet, {templates}).filter(({templatePath}) =>
    isDeepStrictEqual(templatePath, template.templatePath),
  )
  return admitLocally(again, cluster, quiet)[0]?.pod
}
