import * as z from 'zod'
import {count, warnings} from './common.js'

export const snapshotReport = z.object({
  file: z.string(),
  context: z.string().nullable(),
  createdAt: z.string().nullable().describe('When the cluster was read. Null if the source was a dump.'),
  nodes: count,
  pods: count,
  profiles: count,
  warnings,
})
export type SnapshotReport = z.infer<typeof snapshotReport>
