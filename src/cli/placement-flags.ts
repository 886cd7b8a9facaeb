import {Flags} from '@oclif/core'

export const minNodesFlag = Flags.integer({
  summary: 'Keep each workload on this many nodes, as far as its replicas and the nodes that fit allow.',
  helpValue: 'N',
  min: 1,
  default: 2,
})

export const affinityFlag = Flags.option({options: ['preferred', 'required'] as const})({
  summary: 'The node affinity that steers the pods. With required, they stay Pending rather than go elsewhere.',
  default: 'preferred',
})
