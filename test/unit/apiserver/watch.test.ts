import assert from 'node:assert/strict'
import {Readable} from 'node:stream'

import {watchEvents} from '../../../src/apiserver/watch-events.js'
import {listAndWatch} from '../../../src/apiserver/watch.js'
import {failure, json, useFakeServers} from './fake-server.js'

const PODS = {group: '', version: 'v1', kind: 'Pod', plural: 'pods', namespaced: true}
const pod = (name, resourceVersion = '1') => ({metadata: {name, resourceVersion}})
const list = (resourceVersion, ...names) =>
  json(200, {metadata: {resourceVersion}, items: names.map((name) => pod(name))})
const line = (type, object) => `${JSON.stringify({type, object})}\n`
const open = (text) => (response) => response.writeHead(200).write(text)
const last = open(line('ADDED', pod('last')))

/** What the handlers are told until the pod "last" arrives. */
async function toldBy(client, options = {}) {
  const told: string[] = []
  const stop = new AbortController()
  const handlers = {
    project: (raw) => raw.metadata.name,
    replace: (names) => told.push(`list ${names}`),
    upsert: (name) => (name === 'last' ? stop.abort() : told.push(`+${name}`)),
    remove: (name) => told.push(`-${name}`),
    outOfSync: ({code}) => told.push(code),
  }
  await listAndWatch(client, PODS, handlers, {signal: stop.signal, ...options})
  return told
}

describe('listAndWatch', () => {
  const serve = useFakeServers()
  const changes = line('MODIFIED', pod('a', '8')) + line('DELETED', pod('b', '9'))
  const cases = [
    {
      name: 'lists again after a 410 status',
      answers: [failure(410, 'too old'), list('20', 'a')],
      want: ['WatchExpired', 'list a'],
      resumesAt: '20',
    },
    {
      name: 'lists again after a 410 event',
      answers: [open(line('ERROR', {code: 410, message: 'too old'})), list('20', 'a')],
      want: ['WatchExpired', 'list a'],
      resumesAt: '20',
    },
    {
      name: 'resumes after the last whole event of a watch that is cut off',
      answers: [(response) => response.writeHead(200).end(`${changes}{"type":"ADD`)],
      want: ['+a', '-b', 'ConnectionLost'],
      resumesAt: '9',
    },
    {
      name: 'gives up a silent watch, and resumes at its bookmark',
      answers: [open(line('BOOKMARK', {metadata: {resourceVersion: '15'}}))],
      options: {silenceMs: 200},
      want: ['WatchSilent'],
      resumesAt: '15',
    },
  ]
  for (const {name, answers, options, want, resumesAt} of cases) {
    it(name, async () => {
      const {client, requests} = await serve([list('7', 'a', 'b'), ...answers, last])
      assert.deepEqual(await toldBy(client, options), ['list a,b', ...want])
      assert.equal(requests[1].url.searchParams.get('resourceVersion'), '7')
      assert.equal(requests.at(-1).url.searchParams.get('resourceVersion'), resumesAt)
    })
  }

  it('reads events that are split at any byte', async () => {
    const bytes = Buffer.from(line('ADDED', pod('é☃')) + line('DELETED', pod('b')))
    for (let at = 0; at <= bytes.length; at++) {
      const events = watchEvents(Readable.from([bytes.subarray(0, at), bytes.subarray(at)]))
      assert.deepEqual(await Readable.from(events).toArray(), [
        {type: 'ADDED', object: pod('é☃')},
        {type: 'DELETED', object: pod('b')},
      ])
    }
  })
})
