import type {Warning} from '../../errors/warnings.js'
import {describeWorkload} from '../../kube/owners.js'
import type {Rule, Run, Violation} from '../rule.js'

/** These warnings arise only where the gap bears on the workloads at hand. */
const CODES = new Set([
  'FilterUnjudged',
  'InvalidExpansionTemplate',
  'InvalidObject',
  'NoPods',
  'PartialDryRun',
  'SkippedWorkload',
  'TemplateFromPod',
  'UnjudgedBinding',
  'UnjudgedLimitRange',
  'UnjudgedRuntimeClass',
  'UnjudgedSidecar',
  'UnknownFormerProfile',
  'UnseenByServer',
])

function isGap({code}: Warning, {cluster}: Run): boolean {
  return CODES.has(code) || (code === 'UnboundClaim' && cluster.gaps.has('PersistentVolumeClaim'))
}

/** A warning begins with its place or its workload, if it has one. */
function violationOf({code, message}: Warning, {subjects}: Run, files: ReadonlySet<string>): Violation {
  const [, file = '', line, rest = ''] = /^(.+?):(\d+): (.*)$/s.exec(message) ?? []
  if (files.has(file)) return {message: rest, about: `${code}: ${rest}`, location: {file, line: Number(line)}}
  const [lead] = /^\S+ [^\s:]+/.exec(message) ?? []
  const subject = subjects.find(({ref}) => describeWorkload(ref) === lead)
  // The name of the pod that stands in changes with every rollout.
  const about = code === 'TemplateFromPod' ? code : `${code}: ${message}`
  return {message, about, workload: subject?.ref, location: subject?.locate()}
}

/** One finding for them all, as the neighbours' profiles come and go. */
function unreadProfiles({cluster, subjects, warnings}: Run): Violation[] {
  const why = cluster.whyUnread('SeccompProfile')
  if (!why || subjects.length === 0 || !warnings.some(({code}) => code === 'UnresolvedProfile')) return []
  const message = `Pods with Localhost profiles count as unconfined in every figure, as ${why}. Read the cluster with its SeccompProfiles.`
  return [{message, about: 'SeccompProfile'}]
}

export const unjudged: Rule = {
  id: 'unjudged',
  severity: 'warning',
  description: 'All that bears on the workloads could be read and judged.',
  prepare: () => (run) => {
    const files = new Set(run.manifests.map((manifest) => manifest.locate().file))
    const gaps = run.warnings.filter((one) => isGap(one, run))
    return [...gaps.map((one) => violationOf(one, run, files)), ...unreadProfiles(run)]
  },
}
