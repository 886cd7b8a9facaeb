import type {Filter} from './filter.js'
import {nodeOs, nodeScored} from './node-os.js'
import {nodeReady} from './node-ready.js'
import {nodeUnschedulable} from './node-unschedulable.js'

export const FILTERS: readonly Filter[] = [nodeUnschedulable, nodeReady, nodeOs]

export const NO_FILTERS: readonly Filter[] = [nodeScored]
