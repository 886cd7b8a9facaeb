// Connects a control plane to `sysched serve` by the example configuration files, with only addresses swapped.
import {execFileSync} from 'node:child_process'
import {readFileSync} from 'node:fs'
import {join} from 'node:path'
import {load} from 'js-yaml'

import {aPod} from '../../support/objects.js'
import {scratchFolder} from '../../support/scratch.js'
import {startServe} from '../../support/serve.js'
import {ROOT} from '../../support/sysched.js'
import {waitFor} from './processes.js'

const PODS = '/api/v1/namespaces/default/pods'

const example = (name) => load(readFileSync(`${ROOT}examples/serve/${name}.yaml`, 'utf8'))

/** Pods with this `schedulerName` go to a scheduler that has no extender. */
export const STOCK = 'stock'

export const startStockScheduler = (plane) => plane.startScheduler({profiles: [{schedulerName: STOCK}]})

export function startExtendedScheduler(plane, url) {
  const config = example('scheduler-config')
  config.extenders[0].urlPrefix = url
  return plane.startScheduler(config)
}

/** Resolves to the configuration once the API server calls the webhook. Some node must have room for a pod. */
export async function installWebhook(plane, url, caFile) {
  const config = example('webhook')
  const [webhook] = config.webhooks
  webhook.clientConfig = {url: url + webhook.clientConfig.service.path, caBundle: readFileSync(caFile, 'base64')}
  await plane.create([config])
  await waitFor('the webhook to be called', async () => (await dryRun(plane, aPod('probe'))).spec?.affinity)
  return config
}

export const dryRun = async (plane, pod) => (await plane.request('POST', `${PODS}?dryRun=All`, pod)).body

export async function podsOf(plane, selector = '') {
  const {body} = await plane.request('GET', `${PODS}?labelSelector=${selector}`)
  return body.items.map((pod) => ({apiVersion: 'v1', kind: 'Pod', ...pod}))
}

export function untilBound(plane, count, selector) {
  return waitFor(`${count} pods to be bound`, async () => {
    const bound = (await podsOf(plane, selector)).filter(({spec}) => spec.nodeName)
    return bound.length === count && bound
  })
}

export const removePods = (plane, selector = '') =>
  plane.request('DELETE', `${PODS}?labelSelector=${selector}`, {gracePeriodSeconds: 0})

export async function startReadyServe(plane, args = []) {
  const server = await startServe(['--kubeconfig', plane.kubeconfig, ...args])
  await server.logged(/^Ready/m)
  return server
}

/** Self-signed, for loopback. */
export function aCertificate() {
  const folder = scratchFolder()
  const [cert, key] = [join(folder, 'tls.crt'), join(folder, 'tls.key')]
  const subject = ['-subj', '/CN=sysched', '-addext', 'subjectAltName=IP:127.0.0.1']
  const args = ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-days', '1', '-out', cert, '-keyout', key]
  execFileSync('openssl', [...args, ...subject], {stdio: 'ignore'})
  return {cert, flags: ['--tls-cert', cert, '--tls-key', key]}
}
