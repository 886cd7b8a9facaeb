import assert from 'node:assert/strict'
import {execFileSync} from 'node:child_process'
import {chmodSync, readFileSync, writeFileSync} from 'node:fs'
import {delimiter, join} from 'node:path'
import {inspect} from 'node:util'

import {connect} from '../../src/apiserver/connect.js'
import {scratchFolder} from '../support/scratch.js'
import {startControlPlane} from './support/control-plane.js'
import {binary} from './support/processes.js'
import {startGateway, startProxy, startSocksProxy} from './support/relays.js'

const EXEC_VERSION = 'client.authentication.k8s.io/v1'
// Prints the next of the statuses in its environment, and logs what it was told.
const PLUGIN = `#!/bin/sh
echo "$KUBERNETES_EXEC_INFO" >> "$0.log"
status=$(printf '%s\\n' "$STATUSES" | sed -n "$(($(wc -l < "$0.log")))p")
printf '{"kind":"ExecCredential","apiVersion":"${EXEC_VERSION}","status":%s}' "$status"
`

describe('logging in to a real API server', () => {
  const {KUBECONFIG} = process.env
  const cleanups = []
  let plane, ca, cert, key

  before(async () => {
    const cwd = scratchFolder()
    const args = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=carol -keyout key -out cert'
    execFileSync('openssl', args.split(' '), {cwd, stdio: 'pipe'})
    cert = readFileSync(join(cwd, 'cert'), 'utf8')
    key = readFileSync(join(cwd, 'key'), 'utf8')
    plane = await startControlPlane({apiServerFlags: [`--client-ca-file=${join(cwd, 'cert')}`]})
    ca = readFileSync(plane.caFile)
  })
  after(() => plane?.stop())
  afterEach(() => {
    for (const cleanup of cleanups.splice(0)) cleanup()
    process.env.KUBECONFIG = KUBECONFIG
    delete process.env.HTTPS_PROXY
  })

  /** A folder whose file `config` refers to its neighbours by relative paths. */
  function configFolder({user = {token: plane.tokens.admin}, cluster = {}, files = {}, context = 'test'} = {}) {
    const config = {
      'current-context': context,
      clusters: [{name: 'c', cluster: {server: plane.server, 'certificate-authority': 'ca.crt', ...cluster}}],
      contexts: [{name: context, context: {cluster: 'c', user: 'u', namespace: `${context}-space`}}],
      users: [{name: 'u', user}],
    }
    const folder = scratchFolder({config, 'ca.crt': ca, plugin: PLUGIN, ...files})
    chmodSync(join(folder, 'plugin'), 0o755)
    return folder
  }

  async function open(folder, options = {}) {
    const client = await connect({kubeconfig: folder && join(folder, 'config'), warn() {}, ...options})
    cleanups.push(() => client.close())
    return client
  }

  async function whoAmI(client) {
    const {body} = await client.request({
      method: 'POST',
      path: '/apis/authentication.k8s.io/v1/selfsubjectreviews',
      body: {},
    })
    return body.status.userInfo
  }
  const nameOf = async (client) => (await whoAmI(client)).username
  const nameWith = async (config, options) => nameOf(await open(configFolder(config), options))

  function plugin(statuses, fields = {}) {
    const env = [{name: 'STATUSES', value: statuses.map((status) => JSON.stringify(status)).join('\n')}]
    return {exec: {apiVersion: EXEC_VERSION, command: './plugin', interactiveMode: 'Never', env, ...fields}}
  }

  it('merges KUBECONFIG as kubectl does: the first file wins and missing ones are skipped', async () => {
    const folders = [
      scratchFolder(),
      configFolder({context: 'first', user: {token: plane.tokens.viewer}}),
      configFolder(),
    ]
    process.env.KUBECONFIG = folders.map((folder) => join(folder, 'config')).join(delimiter)
    const client = await open()
    const args = ['auth', 'whoami', '--cache-dir', scratchFolder(), '-o', 'jsonpath={.status.userInfo.username}']
    assert.equal(execFileSync(binary('kubectl'), args, {encoding: 'utf8'}), 'viewer')
    assert.deepEqual([client.context, client.namespace, await nameOf(client)], ['first', 'first-space', 'viewer'])
    assert.equal(await nameOf(await open(undefined, {context: 'test'})), 'viewer')
  })

  it('reads a token file again when it changes', async () => {
    const folder = configFolder({user: {tokenFile: 'token'}, files: {token: `${plane.tokens.viewer}\n`}})
    const client = await open(folder)
    assert.equal(await nameOf(client), 'viewer')
    writeFileSync(join(folder, 'token'), plane.tokens.admin)
    assert.equal(await nameOf(client), 'admin')
  })

  it('presents a client certificate', async () => {
    assert.equal(
      await nameWith({user: {'client-certificate': 'cert', 'client-key': 'key'}, files: {cert, key}}),
      'carol',
    )
  })

  it('runs a plugin once for many requests, and tells it about the cluster', async () => {
    const folder = configFolder({user: plugin([{token: plane.tokens.viewer}], {provideClusterInfo: true})})
    const client = await open(folder)
    const names = [...(await Promise.all([nameOf(client), nameOf(client)])), await nameOf(client)]
    assert.deepEqual(names, ['viewer', 'viewer', 'viewer'])
    assert.deepEqual(JSON.parse(readFileSync(join(folder, 'plugin.log'), 'utf8')), {
      kind: 'ExecCredential',
      apiVersion: EXEC_VERSION,
      spec: {interactive: false, cluster: {server: plane.server, 'certificate-authority-data': ca.toString('base64')}},
    })
  })

  it('runs a plugin again when its certificate has expired, and drops that identity', async () => {
    const expired = {clientCertificateData: cert, clientKeyData: key, expirationTimestamp: '2020-01-01T00:00:00Z'}
    const client = await open(configFolder({user: plugin([expired, {token: plane.tokens.viewer}])}))
    assert.deepEqual([await nameOf(client), await nameOf(client)], ['carol', 'viewer'])
  })

  it('runs a plugin again when the server refuses its token', async () => {
    assert.equal(await nameWith({user: plugin([{token: 'revoked'}, {token: plane.tokens.viewer}])}), 'viewer')
  })

  it('impersonates by kubeconfig, and by flags ahead of it', async () => {
    const folder = configFolder({user: {token: plane.tokens.admin, as: 'dan', 'as-groups': ['a', 'b']}})
    assert.deepEqual(await whoAmI(await open(folder)), {username: 'dan', groups: ['a', 'b', 'system:authenticated']})
    assert.deepEqual(await whoAmI(await open(folder, {as: 'zoë', asGroups: ['c']})), {
      username: 'zoë',
      groups: ['c', 'system:authenticated'],
    })
  })

  it('keeps one tunnel through proxy-url, with its password', async () => {
    const proxy = await startProxy(plane.server)
    cleanups.push(proxy.stop)
    const client = await open(configFolder({cluster: {'proxy-url': `http://me:pw@${proxy.host}`}}))
    assert.deepEqual([await nameOf(client), await nameOf(client)], ['admin', 'admin'])
    assert.deepEqual(proxy.tunnels, [{to: new URL(plane.server).host, authorization: `Basic ${btoa('me:pw')}`}])
  })

  it('goes through HTTPS_PROXY and checks the certificate against tls-server-name', async () => {
    const proxy = await startProxy(plane.server)
    cleanups.push(proxy.stop)
    process.env.HTTPS_PROXY = proxy.host
    const server = 'https://cluster.invalid'
    assert.equal(await nameWith({cluster: {server, 'tls-server-name': 'kubernetes.default'}}), 'admin')
    await assert.rejects(nameWith({cluster: {server}}), {code: 'TlsFailed', message: /through the proxy/})
  })

  it('reaches a server by its IP address through a SOCKS proxy', async () => {
    const proxy = await startSocksProxy(plane.server)
    cleanups.push(proxy.stop)
    const cluster = {'proxy-url': `socks5://${proxy.host}`}
    assert.equal(await nameWith({cluster}), 'admin')
    await assert.rejects(nameWith({cluster: {...cluster, server: 'https://127.0.0.2:1'}}), {code: 'TlsFailed'})
  })

  it("keeps the server's path prefix", async () => {
    const gateway = await startGateway(plane, ca, '/k8s/one')
    cleanups.push(gateway.stop)
    const client = await open(configFolder({cluster: {server: `http://${gateway.host}/k8s/one/`}}))
    assert.equal((await client.request({path: '/api/v1/namespaces/default'})).body.kind, 'Namespace')
  })

  it('skips verification only when told to', async () => {
    const cluster = {'certificate-authority': undefined}
    await assert.rejects(nameWith({cluster}), {code: 'TlsFailed', message: /context "test".*certificate/})
    assert.equal(await nameWith({cluster: {...cluster, 'insecure-skip-tls-verify': true}}), 'admin')
  })

  const script = (text) => ({user: plugin([]), files: {plugin: `#!/bin/sh\n${text}\n`}})
  const failures = [
    {name: 'a refused token', config: {user: {token: 'hunter2'}}, want: /401 Unauthorized/},
    {name: 'a token with a line break', config: {user: {token: 'hunter2\nx'}}, want: /token .* is malformed/},
    {
      name: 'a key that is not one',
      config: {user: {'client-certificate-data': btoa('hunter2'), 'client-key-data': btoa('hunter2')}},
      want: /key .* is malformed/,
    },
    {name: 'a failing plugin', config: script('echo SSO expired >&2; exit 4'), want: /code 4: SSO expired/},
    {name: 'a plugin that prints a bare token', config: script('echo hunter2'), want: /printed no/},
    {name: 'a plugin that hangs', config: script('exec sleep 600'), timeout: 200, want: /no answer in 0\.2s/},
    {
      name: 'a missing plugin',
      config: {user: plugin([], {command: './absent', installHint: 'Get it from IT.'})},
      want: /not installed\. Get it from IT\./,
    },
  ]
  for (const {name, config, timeout, want} of failures) {
    it(`explains ${name}, naming the context and no secret`, async () => {
      // At a terminal, a plugin's messages would go straight there.
      const {isTTY} = process.stderr
      process.stderr.isTTY = false
      cleanups.push(() => (process.stderr.isTTY = isTTY))

      await assert.rejects(nameWith(config, {requestTimeoutMs: timeout}), (error) => {
        assert.match(`${error.message} ${error.remedy}`, want)
        assert.match(error.message, /context "test"/)
        assert.doesNotMatch(inspect(error), /hunter2/)
        return true
      })
    })
  }
})
