import assert from 'node:assert/strict'
import {text} from 'node:stream/consumers'
import {setTimeout as sleep} from 'node:timers/promises'
import {gzipSync} from 'node:zlib'

import {Discovery} from '../../../src/apiserver/discovery.js'
import {failure, json, useFakeServers} from './fake-server.js'

const ANSWER = {items: ['a', 'b']}
const ok = json(200, ANSWER)
const hang = () => {}
const JSON_TYPE = {'Content-Type': 'application/json'}
const GET = {path: '/api/v1/pods'}

describe('a request to a faulty server', () => {
  const serve = useFakeServers()

  const passingFaults = {
    'a 429': failure(429, 'slow down'),
    'a 500': failure(500, 'etcdserver: leader changed'),
    "a proxy's 502 page": (response) => response.writeHead(502).end('<h1>Bad Gateway</h1>'),
    'a dropped connection': (response) => response.destroy(),
    'a cut after text that would parse': (response) =>
      response.writeHead(200, JSON_TYPE).write('{"items":[]}', () => response.destroy()),
    'JSON that ends early': (response) => response.writeHead(200, JSON_TYPE).end('{"items":["a"'),
    'gzip that ends early': (response) =>
      response.writeHead(200, {...JSON_TYPE, 'Content-Encoding': 'gzip'}).end(gzipSync('{}').subarray(0, -4)),
  }
  for (const [name, fault] of Object.entries(passingFaults)) {
    it(`is repeated after ${name}`, async () => {
      const {client} = await serve([fault, ok])
      assert.deepEqual(await client.request(GET), {status: 200, body: ANSWER, warnings: []})
    })
  }

  const writes = [
    {name: 'repeats a dry run', request: {method: 'POST', query: {dryRun: 'All'}}, want: 200},
    {name: 'repeats an apply', request: {method: 'PATCH', contentType: 'application/apply-patch+yaml'}, want: 200},
    {name: 'sends a create once', request: {method: 'POST'}, want: 503},
    {name: 'sends any other patch once', request: {method: 'PATCH'}, want: 503},
  ]
  for (const {name, request, want} of writes) {
    it(name, async () => {
      const {client} = await serve([failure(503, 'busy'), ok])
      assert.equal((await client.request({...GET, body: {}, ...request})).status, want)
    })
  }

  it('does not repeat a create whose connection dropped', async () => {
    const {client} = await serve([(response) => response.destroy(), ok])
    await assert.rejects(client.request({...GET, method: 'POST', body: {}}), {code: 'ConnectionLost'})
  })

  it('waits as long as Retry-After asks', async () => {
    const {client} = await serve([failure(429, 'slow down', {'Retry-After': '1'}), ok])
    const start = performance.now()
    await client.request(GET)
    assert.ok(performance.now() - start > 950)
  })

  it('gives up at once when Retry-After is past the timeout', async () => {
    const {client} = await serve([failure(429, 'slow down', {'Retry-After': '3600'}), ok])
    await assert.rejects(client.request(GET), {code: 'ServerUnavailable', message: /slow down/})
  })

  it("ends with the server's last message", async () => {
    const {client} = await serve([failure(503, 'first'), failure(503, 'last')], {requestTimeoutMs: 1000})
    await assert.rejects(client.request(GET), {exitCode: 3, message: /context "fake".*last/})
  })

  it('soon gives up on a failing webhook', async () => {
    const {client, requests} = await serve([failure(500, 'Internal error occurred: failed calling webhook "w"')])
    await assert.rejects(client.request(GET), {code: 'WebhookFailed', message: /webhook "w"/})
    assert.equal(requests.length, 2)
  })

  it("takes a webhook's denial as an answer, whatever its status", async () => {
    const {client} = await serve([failure(500, 'admission webhook "w" denied the request: no'), ok])
    assert.equal((await client.request(GET)).status, 500)
  })

  for (const [stage, stall] of [
    ['before', hang],
    ['after', (response) => response.writeHead(200, JSON_TYPE).write('{')],
  ]) {
    it(`times out on a stall ${stage} the headers`, async () => {
      const {client} = await serve([stall], {requestTimeoutMs: 200})
      await assert.rejects(client.request(GET), {code: 'Timeout', message: /0\.2s.*context "fake"/})
    })
  }

  it('takes a timeout of 0 as none', async () => {
    const {client} = await serve([(response) => setTimeout(ok, 100, response)], {requestTimeoutMs: 0})
    assert.equal((await client.request(GET)).status, 200)
  })

  it('does not wait for a server that never answered', async () => {
    const {client, server} = await serve([ok], {requestTimeoutMs: 600_000})
    server.close()
    await assert.rejects(client.request(GET), {code: 'Unreachable', message: /context "fake".*ECONNREFUSED/})
  })

  it('is ended by its signal, and by closing the client', async () => {
    const {client} = await serve([hang])
    await assert.rejects(client.request({...GET, signal: AbortSignal.timeout(50)}), {name: 'TimeoutError'})
    const pending = client.request(GET)
    client.close()
    await assert.rejects(pending, {name: 'AbortError'})
  })

  it('asks for gzip, keeps its connection, and sends no token over plain HTTP', async () => {
    const {client, requests} = await serve([ok])
    await client.request(GET)
    await client.request(GET)
    assert.equal(requests[0].socket, requests[1].socket)
    assert.equal(requests[0].headers['accept-encoding'], 'gzip')
    assert.equal(requests[0].headers.authorization, undefined)
  })

  it('keeps a stream open past the timeout', async () => {
    const slow = async (response) => {
      response.write('one ')
      await sleep(700)
      response.end('two')
    }
    const {client} = await serve([slow], {requestTimeoutMs: 500})
    assert.equal(await text((await client.stream(GET)).body), 'one two')
  })

  it('fails a stream that is cut off', async () => {
    const {client} = await serve([(response) => response.write('one', () => response.destroy())])
    await assert.rejects(text((await client.stream(GET)).body), {code: 'ConnectionLost'})
  })
})

describe('discovery on a faulty server', () => {
  const serve = useFakeServers()
  const groups = json(200, {groups: [{name: 'example.test', versions: [{version: 'v1'}]}]})
  const resources = json(200, {resources: [{name: 'things', kind: 'Thing'}]})

  const cases = [
    {name: 'a group that is down', handlers: [groups, failure(503, 'down', {'Retry-After': '3600'})]},
    {name: 'a forbidden group', handlers: [groups, failure(403, 'no')]},
    {name: 'a server with no index', handlers: [failure(404, 'no')], thenGroups: true},
    {name: 'a login page', handlers: [(response) => response.end('<p>Sign in</p>')], thenGroups: true},
  ]
  for (const {name, handlers, thenGroups} of cases) {
    it(`neither takes ${name} for absence nor remembers it`, async () => {
      const {client} = await serve([...handlers, ...(thenGroups ? [groups] : []), resources])
      const discovery = new Discovery(client)
      await assert.rejects(discovery.find('example.test', 'Thing'), {exitCode: 3})
      assert.equal((await discovery.find('example.test', 'Thing')).plural, 'things')
    })
  }
})
