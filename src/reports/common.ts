import * as z from 'zod'

export const count = z.int()
export const names = z.array(z.string())

export const warnings = z.array(
  z.object({code: z.string(), message: z.string(), count: count.describe('How often it arose, as for many pods.')}),
)
export type Warnings = z.infer<typeof warnings>

export const workloadRef = z.object({kind: z.string(), namespace: z.string(), name: z.string()})
export type WorkloadRef = z.infer<typeof workloadRef>

export const model = z.enum(['effective', 'plugin'])

export const weights = z.enum(['none', 'cve', 'file']).describe('Unless none, every ExS is a sum of weights.')
export type Weights = z.infer<typeof weights>

export const setAside = z
  .object({
    agents: count.describe('DaemonSet and static pods that do not enter ExS.'),
    agentNamespaces: names,
    excluded: count.describe('Other pods that --exclude-namespace keeps out of ExS.'),
    excludedNamespaces: names,
  })
  .describe('The pods that the numbers leave out.')
export type SetAside = z.infer<typeof setAside>
