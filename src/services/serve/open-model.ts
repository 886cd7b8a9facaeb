import {emptyCluster, openCluster, openConnection, type ClusterOptions} from '../open-cluster.js'
import {LiveModel} from './live-model.js'
import type {Log} from './log.js'
import type {Model} from './model.js'

export interface ModelOptions {
  cluster: ClusterOptions
  staleAfterMs: number
}

/** A live model is empty until it is followed. Any other is fixed. */
export async function openModel({cluster: options, staleAfterMs}: ModelOptions, log: Log): Promise<Model> {
  if (options.source.type === 'live') {
    const cluster = await emptyCluster(options.measure, log)
    const {client} = await openConnection(options.source, log)
    return new LiveModel(cluster, {client, log, staleAfterMs})
  }
  const {cluster, provenance} = await openCluster(options, log)
  return {
    cluster,
    unreadable: provenance.skipped.length,
    whyUnready: () => [],
    ageMs: () => provenance.createdAt && Date.now() - provenance.createdAt.getTime(),
    follow: () => Promise.resolve(),
  }
}
