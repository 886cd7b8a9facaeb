import type {Warn} from '../../errors/warnings.js'
import {describeWorkload, workloadOf} from '../../kube/owners.js'
import type {Pod} from '../../kube/pod.js'

/** `predicate` ends a sentence that starts with the pod's workload, so that replicas fold into one warning. */
export type WarnAboutPod = (code: string, predicate: string) => void

export function warnAbout(pod: Pod, warn: Warn): WarnAboutPod {
  return (code, predicate) => warn({code, message: `${describeWorkload(workloadOf(pod))} ${predicate}`})
}
