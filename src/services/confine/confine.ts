import {assumptionsOf} from '../../cluster/assumptions.js'
import {carrierChanges, carrierCounts} from '../../cluster/carriers.js'
import {warnAboutCluster} from '../../cluster/cluster-warnings.js'
import type {Cluster} from '../../cluster/cluster.js'
import type {NodeInfo} from '../../cluster/node-info.js'
import {setAsideOn} from '../../cluster/set-aside.js'
import {standingOf} from '../../cluster/standing.js'
import type {Change} from '../../edit/change.js'
import type {Feedback} from '../../errors/feedback.js'
import type {Warn} from '../../errors/warnings.js'
import {compareText} from '../../kube/order.js'
import type {Pod} from '../../kube/pod.js'
import {meetsAll, type Requirement} from '../../kube/selectors.js'
import type {Inputs} from '../../load/open-inputs.js'
import type {ConfineReport} from '../../reports/confine.js'
import {editablesOfCluster, editablesOfInput, patchOf, type Editable} from '../../rollout/editable.js'
import {cveTarget, type Target} from '../../syscalls/catalogue.js'
import {plural} from '../../text/words.js'
import {adviserFor} from './advice.js'
import {draftFor, editedPod, type Draft} from './drafts.js'
import {install, ProfileNames, type NamedProfile, type ProfileFormat} from './profiles.js'
import {assignRecordings, type GivenRecordings} from './recorded.js'
import {verified} from './verify.js'

export interface ConfineOptions {
  block: readonly Target[]
  recordings: readonly GivenRecordings[]
  audit: boolean
  /** By default SPO's objects where it is installed, and else files. */
  profileFormat?: ProfileFormat
  /** Of the cluster's workloads, only those here. It does not apply to manifests. */
  namespace?: string
  /** Only the workloads whose pods match. */
  selector?: readonly Requirement[]
}

export interface Confined {
  report: ConfineReport
  change: Change
}

/** The narrowest safe change to the input's workloads or, without manifests, to the cluster's. */
export function confine(inputs: Inputs, options: ConfineOptions, feedback: Feedback): Confined {
  const {cluster, manifests} = inputs
  const {measure} = cluster
  const warn = feedback.warnings.add
  const names = new ProfileNames(inputs, options.profileFormat)
  const editables = selected(inputs, options, warn)
  const recorded = options.recordings.length > 0 ? assignRecordings(options.recordings, editables, warn) : undefined
  const advise = adviserFor(cluster, {...options, format: names.format, recorded}, warn)
  const unchecked = editables
    .filter((editable) => !recorded || options.block.length > 0 || recorded.has(editable))
    .map((editable) => draftFor(editable, {cluster, advise, names, mayUsePodLevel: !recorded?.has(editable), warn}))

  const targets = options.block.length > 0 ? options.block : measure.options.catalogue.map(cveTarget)
  const figuresOn = (nodes: readonly NodeInfo[]) => ({
    standing: standingOf(nodes),
    carriers: carrierCounts(cluster, targets, nodes),
  })
  const before = figuresOn(cluster.nodes())
  warnAboutCluster(cluster, feedback.warnings)
  const setAside = setAsideOn(cluster.nodes(), cluster)
  const drafts = cluster.trial(() => {
    install(cluster, profilesOf(unchecked))
    return verified(unchecked, inputs)
  })
  const changed = drafts.filter(({edits}) => edits.length > 0)
  const profiles = profilesOf(changed)
  // An audit profile lets through exactly what gets through today.
  const after = options.audit
    ? before
    : cluster.trial(() => {
        install(cluster, profiles)
        return figuresOn(nodesAfter(changed, cluster))
      })

  const change = {
    manifests,
    patches: changed.flatMap(({editable, edits}) => patchOf(editable, edits, warn)),
    ...names.deliverables(profiles, warn),
  }
  const report = {
    model: measure.options.model,
    weights: measure.options.weights,
    before: before.standing,
    after: after.standing,
    carriers: carrierChanges(before.carriers, after.carriers).filter(
      (one) => options.block.length > 0 || one.before !== one.after,
    ),
    workloads: changed.map(({editable, containers}) => ({...editable.ref, containers})),
    audit: options.audit,
    profileFormat: names.format,
    profiles: profiles.map(({object, ...profile}) => profile),
    skipped: drafts.flatMap(({editable, skips}) =>
      skips.length > 0 ? [{...editable.ref, reason: skips.join(' ')}] : [],
    ),
    notes: notesOn(changed),
    setAside,
    assumptions: assumptionsOf(cluster, inputs.workloads),
    warnings: feedback.warnings.list(),
  }
  return {report, change}
}

function selected(inputs: Inputs, {namespace, selector}: ConfineOptions, warn: Warn): Editable[] {
  const all =
    inputs.manifests.length > 0
      ? editablesOfInput(inputs)
      : editablesOfCluster(inputs.cluster).filter(({ref}) => !namespace || ref.namespace === namespace)
  const found = all.filter(({pod}) => meetsAll(pod.labels, selector))
  if (found.length === 0)
    warn({
      code: 'NoWorkloads',
      message: 'There is no workload to confine here. Check the manifests, the namespace and the selector.',
    })
  return found
}

function profilesOf(drafts: readonly Draft[]): NamedProfile[] {
  return [...new Set(drafts.flatMap(({profiles}) => profiles))].sort((a, b) =>
    compareText(a.localhostProfile, b.localhostProfile),
  )
}

/** Copies, as replacing most of a large cluster's pods and rolling that back takes far longer. */
function nodesAfter(drafts: readonly Draft[], cluster: Cluster): NodeInfo[] {
  const edited = new Map<Pod, Pod>()
  for (const {editable, edits} of drafts) for (const pod of editable.running) edited.set(pod, editedPod(pod, edits))
  return cluster.nodes().map((node) => node.withPods([...node.pods].map((pod) => edited.get(pod) ?? pod)))
}

function notesOn(drafts: readonly Draft[]): string[] {
  const onlyLacking = drafts.filter(({containers}) =>
    containers.every(({from, to}) => from === 'unset' && to === 'RuntimeDefault'),
  )
  const kubelet = `The kubelet's seccompDefault would do the same for ${plural(onlyLacking.length, 'workload')} of these, and for new ones, with no change to a manifest. If it is on already, say so with --seccomp-default.`
  return [...new Set(drafts.flatMap(({notes}) => notes)), ...(onlyLacking.length > 0 ? [kubelet] : [])]
}
