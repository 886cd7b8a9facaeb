import type {Cluster} from '../cluster/cluster.js'
import type {Warn} from '../errors/warnings.js'
import type {PolicySet} from '../policy/policies/index.js'

/** What a request is answered from. Read it afresh on each request. */
export interface Served {
  cluster: Cluster
  policies?: PolicySet
  /** False until the model has synced, and while it is stale. */
  ready: boolean
  warn: Warn
  onPolicyError(policy: string): void
}

/** Answers a parsed JSON body. It throws an InputError or a FieldError for a malformed one, which makes a 400. */
export type Route = (body: unknown, served: Served) => unknown
