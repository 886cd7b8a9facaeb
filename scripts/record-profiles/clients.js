// One small workload a protocol. Each throws on a wrong answer, so that a broken server is never recorded.
import assert from 'node:assert/strict'
import {execFile} from 'node:child_process'
import {Resolver} from 'node:dns/promises'
import {connect} from 'node:net'
import {promisify} from 'node:util'

import {HOST} from './loopback.js'

/** Large enough that web servers send it as they would a real asset. */
export const PAGE = '<p>Hello</p>\n'.repeat(8192)
export const DNS_RECORD = {name: 'web.example.test', address: '192.0.2.10'}

const TIMEOUT_MS = 20_000

async function run(command, ...args) {
  const {stdout} = await promisify(execFile)(command, args.map(String), {timeout: TIMEOUT_MS})
  return stdout.trim()
}

/** Sends lines of a text protocol, and returns all that the server said before it hung up. */
async function converse(port, lines) {
  const socket = connect({host: HOST, port, signal: AbortSignal.timeout(TIMEOUT_MS)})
  socket.write(lines.map((line) => `${line}\r\n`).join(''))
  return (await socket.toArray()).join('')
}

export async function fetchPages({port}) {
  const fetchPage = async () => {
    const response = await fetch(`http://${HOST}:${port}/index.html`, {signal: AbortSignal.timeout(TIMEOUT_MS)})
    assert.equal(await response.text(), PAGE)
  }
  for (let round = 0; round < 5; round++) await Promise.all(Array.from({length: 8}, fetchPage))
}

export async function resolveNames({port}) {
  const resolver = new Resolver()
  resolver.setServers([`${HOST}:${port}`])
  assert.deepEqual(await resolver.resolve4(DNS_RECORD.name), [DNS_RECORD.address])
  await assert.rejects(resolver.resolve4('missing.example.test'), {code: 'ENOTFOUND'})
}

export async function queueJobs({port}) {
  const reply = await converse(port, ['put 0 0 60 5', 'hello', 'reserve', 'delete 1', 'stats', 'quit'])
  assert.match(reply, /^INSERTED 1\r\nRESERVED 1 5\r\nhello\r\nDELETED\r\nOK /)
}

export async function cacheValues({port}) {
  const reply = await converse(port, ['set greeting 0 60 5', 'hello', 'get greeting', 'stats', 'quit'])
  assert.match(reply, /^STORED\r\nVALUE greeting 0 5\r\nhello\r\nEND\r\nSTAT /)
}

export async function publishMessages({port}) {
  const topic = ['-h', HOST, '-p', port, '-t', 'orders', '-q', 1]
  await run('mosquitto_pub', ...topic, '--retain', '-m', 'hello')
  assert.equal(await run('mosquitto_sub', ...topic, '-C', 1), 'hello')
}

export async function storeKeys({port}) {
  const redis = (...command) => run('redis-cli', '-h', HOST, '-p', port, ...command)
  assert.equal(await redis('set', 'greeting', 'hello'), 'OK')
  assert.equal(await redis('get', 'greeting'), 'hello')
  assert.equal(await redis('rpush', 'queue', 'a', 'b'), '2')
  assert.equal(await redis('bgsave'), 'Background saving started')
}

export async function queryTables({port}) {
  const sql = (statement) => run('psql', '-XAtq', '-h', HOST, '-p', port, '-U', 'postgres', '-c', statement)
  await sql('create table orders (id int primary key, total int)')
  await sql('insert into orders select n, n % 100 from generate_series(1, 5000) n')
  await sql('delete from orders where id > 4000')
  await sql('vacuum analyze orders')
  await sql('checkpoint')
  assert.equal(await sql('select count(*) from orders'), '4000')
}
