// What the second thread runs. It answers each run in turn, and says first that it is ready.
import {workerData, type MessagePort} from 'node:worker_threads'
import type {ItemStyle} from '../../files/item-runs.js'
import {readPodRun} from './pod-run.js'

const port = workerData as MessagePort
port.on('message', ({shared, style}: {shared: Uint8Array; style: ItemStyle}) => {
  const bytes = Buffer.from(shared.buffer, shared.byteOffset, shared.length)
  port.postMessage(readPodRun({bytes, style}))
})
port.postMessage(undefined)
