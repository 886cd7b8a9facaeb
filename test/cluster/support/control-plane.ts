import {execFile} from 'node:child_process'
import {generateKeyPairSync, randomUUID} from 'node:crypto'
import {readFileSync, rmSync, writeFileSync} from 'node:fs'
import https from 'node:https'
import {join} from 'node:path'
import {text} from 'node:stream/consumers'
import {promisify} from 'node:util'

import {scratchFolder} from '../../support/scratch.js'
import {objectStore} from './objects.js'
import {binary, freePorts, startServer, waitFor} from './processes.js'

// Without kubelets and controllers nothing would clear the not-ready taint or create service accounts.
const NEED_A_WHOLE_CLUSTER = ['ServiceAccount', 'TaintNodesByCondition']

const CONTROLLERS =
  'deployment,replicaset,statefulset,daemonset,job,cronjob,garbagecollector,namespace,serviceaccount,disruption'

/** A real etcd and kube-apiserver on loopback, with no kubelets. The user "viewer" has no rights until bound. */
export async function startControlPlane({apiServerFlags = [], disabledAdmission = NEED_A_WHOLE_CLUSTER} = {}) {
  const tokens = {admin: randomUUID(), viewer: randomUUID()}
  const folder = scratchFolder({
    'tokens.csv': `${tokens.admin},admin,1,system:masters\n${tokens.viewer},viewer,2\n`,
    'sa.key': generateKeyPairSync('ec', {namedCurve: 'P-256'}).privateKey.export({type: 'sec1', format: 'pem'}),
  })
  const [port, etcdPort, peerPort] = await freePorts(3)
  const server = `https://127.0.0.1:${port}`
  const caFile = join(folder, 'certs', 'apiserver.crt')
  const kubeconfig = writeKubeconfig(folder, {server, caFile, user: 'admin', token: tokens.admin})
  const viewerKubeconfig = writeKubeconfig(folder, {server, caFile, user: 'viewer', token: tokens.viewer})
  const agent = new https.Agent({keepAlive: true})
  const started = []

  function start(name, args) {
    started.push(startServer(name, args, folder))
    return started.at(-1)
  }

  /** As the administrator. Resolves to `{status, body}` for any status. A PATCH is a merge patch unless told. */
  async function request(method, path, body, contentType) {
    agent.options.ca ??= readFileSync(caFile)
    const payload = body === undefined ? '' : JSON.stringify(body)
    const headers = {
      Authorization: `Bearer ${tokens.admin}`,
      'Content-Type': contentType ?? (method === 'PATCH' ? 'application/merge-patch+json' : 'application/json'),
      'Content-Length': Buffer.byteLength(payload),
    }
    const response = await new Promise((resolve, reject) => {
      https.request(`${server}${path}`, {method, headers, agent}, resolve).on('error', reject).end(payload)
    })
    const answer = await text(response)
    return {
      status: response.statusCode,
      body: /json/.test(response.headers['content-type']) ? JSON.parse(answer) : answer,
    }
  }

  async function kubectl(args, {input = ''} = {}) {
    const flags = ['--kubeconfig', kubeconfig, '--cache-dir', join(folder, 'kubectl-cache')]
    const run = promisify(execFile)(binary('kubectl'), [...flags, ...args], {maxBuffer: Infinity})
    run.child.stdin.on('error', () => {}).end(input)
    return (await run).stdout
  }

  async function startApiServer() {
    const admission = `--disable-admission-plugins=${disabledAdmission.join()}`
    const running = start('kube-apiserver', [...apiServerArgs(folder, port, etcdPort), admission, ...apiServerFlags])
    const isOk = async (path) => (await request('GET', path).catch(() => {}))?.status === 200
    await waitFor('the API server', async () => {
      etcd.assertRunning()
      running.assertRunning()
      // The certificate may have been read while it was being written.
      agent.options.ca = undefined
      return (await isOk('/readyz')) && isOk('/api/v1/namespaces/default')
    })
    return running
  }

  /** Resolves once the component is healthy, so that a bad configuration fails here. */
  async function startComponent(name, args) {
    const [healthPort] = await freePorts(1)
    const certs = join(folder, `${name}-${healthPort}`)
    const serving = ['--bind-address=127.0.0.1', `--secure-port=${healthPort}`, `--cert-dir=${certs}`]
    const running = start(name, [...args, ...serving, '--leader-elect=false'])
    await waitFor(name, () => {
      running.assertRunning()
      return isHealthy(healthPort, join(certs, `${name}.crt`)).catch(() => false)
    })
    return {stop: running.stop}
  }

  /** `config` is a KubeSchedulerConfiguration or its fields; the connection is filled in. */
  function startScheduler(config = {}) {
    const file = join(folder, `scheduler-${randomUUID()}.json`)
    const header = {apiVersion: 'kubescheduler.config.k8s.io/v1', kind: 'KubeSchedulerConfiguration'}
    const clientConnection = {qps: 500, burst: 500, ...config.clientConnection, kubeconfig}
    writeFileSync(file, JSON.stringify({...header, ...config, clientConnection}))
    return startComponent('kube-scheduler', [`--config=${file}`])
  }

  async function stop() {
    agent.destroy()
    await Promise.all(started.map((running) => running.stop()))
    rmSync(folder, {recursive: true, force: true})
  }

  const etcd = start('etcd', etcdArgs(folder, etcdPort, peerPort))
  let apiServer = await startApiServer().catch(async (error) => {
    await stop()
    throw error
  })

  return {
    kubeconfig,
    viewerKubeconfig,
    server,
    caFile,
    tokens,
    kubectl,
    request,
    ...objectStore(request),
    startScheduler,
    startControllers: () =>
      startComponent('kube-controller-manager', [`--kubeconfig=${kubeconfig}`, `--controllers=${CONTROLLERS}`]),
    stopApiServer: () => apiServer.stop(),
    async restartApiServer() {
      await apiServer.stop()
      apiServer = await startApiServer()
    },
    stop,
  }
}

async function isHealthy(port, caFile) {
  const options = {host: '127.0.0.1', port, path: '/healthz', ca: readFileSync(caFile), agent: false}
  const response = await new Promise((resolve, reject) => https.get(options, resolve).on('error', reject))
  return response.resume().statusCode === 200
}

function writeKubeconfig(folder, {server, caFile, user, token}) {
  const file = join(folder, `${user}.kubeconfig`)
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'local',
    clusters: [{name: 'local', cluster: {server, 'certificate-authority': caFile}}],
    contexts: [{name: 'local', context: {cluster: 'local', user}}],
    users: [{name: user, user: {token}}],
  }
  writeFileSync(file, JSON.stringify(config, null, 2))
  return file
}

function etcdArgs(folder, port, peerPort) {
  const [client, peer] = [`http://127.0.0.1:${port}`, `http://127.0.0.1:${peerPort}`]
  return [
    `--data-dir=${join(folder, 'etcd')}`,
    '--unsafe-no-fsync',
    '--quota-backend-bytes=8000000000',
    `--listen-client-urls=${client}`,
    `--advertise-client-urls=${client}`,
    `--listen-peer-urls=${peer}`,
    `--initial-advertise-peer-urls=${peer}`,
    `--initial-cluster=default=${peer}`,
  ]
}

function apiServerArgs(folder, port, etcdPort) {
  return [
    `--etcd-servers=http://127.0.0.1:${etcdPort}`,
    `--cert-dir=${join(folder, 'certs')}`,
    '--bind-address=127.0.0.1',
    '--advertise-address=127.0.0.1',
    `--secure-port=${port}`,
    '--endpoint-reconciler-type=none',
    `--token-auth-file=${join(folder, 'tokens.csv')}`,
    '--authorization-mode=RBAC',
    '--allow-privileged',
    `--service-account-key-file=${join(folder, 'sa.key')}`,
    `--service-account-signing-key-file=${join(folder, 'sa.key')}`,
    '--service-account-issuer=https://127.0.0.1',
    '--service-cluster-ip-range=10.96.0.0/16',
  ]
}
