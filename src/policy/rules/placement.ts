import {plural} from '../../render/words.js'
import {eachWorkload, type Rule} from '../rule.js'

export const unschedulable: Rule = {
  id: 'unschedulable',
  severity: 'error',
  description: 'Every replica fits on a node.',
  prepare: () =>
    eachWorkload(({placement: {placed, unplaced}, replicas, obstacle}) => {
      if (obstacle === undefined) return undefined
      const what =
        placed.length === 0 ? 'It fits on no node' : `No node fits ${unplaced.length} of ${plural(replicas, 'replica')}`
      return {
        message: `${what}: ${obstacle}. Relax its requests or constraints, or make room.`,
        figure: unplaced.length,
      }
    }),
}

export const admissionRefused: Rule = {
  id: 'admission-refused',
  severity: 'error',
  description: 'Admission accepts the pod.',
  prepare: () =>
    eachWorkload((subject) => {
      const refusal = subject.workload?.admission.refusal?.replace(/\.$/, '')
      if (refusal === undefined) return undefined
      return {
        message: `Admission would refuse its pod: ${refusal}. Change the pod, or what refuses it.`,
        location: subject.locate(['spec']),
        items: [refusal],
      }
    }),
}
