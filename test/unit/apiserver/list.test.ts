import assert from 'node:assert/strict'

import {listAll} from '../../../src/apiserver/list.js'
import {failure, json, useFakeServers} from './fake-server.js'

const PODS = {group: '', version: 'v1', kind: 'Pod', plural: 'pods', namespaced: true}
const expired = failure(410, 'The provided continue parameter is too old')
const page = (name, token) => json(200, {metadata: {resourceVersion: '7', continue: token}, items: [{name}]})

async function eventsOf(client) {
  const events = []
  await listAll(client, PODS, {item: ({name}) => events.push(name), restart: () => events.push('restart')})
  return events
}

describe('listAll', () => {
  const serve = useFakeServers()

  it('starts over when the continue token has expired', async () => {
    const {client, requests} = await serve([page('old', 't1'), expired, page('a', 't2'), page('b')])
    assert.deepEqual(await eventsOf(client), ['old', 'restart', 'a', 'b'])
    assert.deepEqual(
      requests.map(({url}) => url.search),
      ['?limit=500', '?limit=500&continue=t1', '?limit=500', '?limit=500&continue=t2'],
    )
  })

  it('gives up on a list that always expires', async () => {
    const {client} = await serve([
      (response, {url}) => (url.searchParams.has('continue') ? expired : page('a', 't'))(response),
    ])
    await assert.rejects(eventsOf(client), {code: 'ListExpired', message: /pods/})
  })

  it('hands over the items of a page that was cut off only once', async () => {
    const cut = (response) =>
      response.writeHead(200, {'Content-Type': 'application/json'}).end('{"metadata":{},"items":[{"name":"b"},')
    const {client} = await serve([page('a', 't'), cut, page('b')])
    assert.deepEqual(await eventsOf(client), ['a', 'b'])
  })

  it('does not take an answer without items for an empty list', async () => {
    const {client} = await serve([json(200, {})])
    await assert.rejects(eventsOf(client), {code: 'UnexpectedAnswer'})
  })

  const items = [{name: 'a', padding: 'x'.repeat(10_000)}]
  const layouts = {first: {metadata: {continue: 't'}, items}, last: {items, metadata: {continue: 't'}}}
  for (const [place, body] of Object.entries(layouts)) {
    it(`asks for the next page early when the metadata comes ${place}`, async () => {
      const {client} = await serve([json(200, body), page('b')])
      const events = []
      const watched = {
        request(request) {
          events.push('ask')
          return client.request(request)
        },
      }
      await listAll(watched, PODS, {item: ({name}) => events.push(name), restart() {}})
      assert.deepEqual(events, ['ask', 'ask', 'a', 'b'])
    })
  }

  it("is not led astray by an item that looks like the list's metadata", async () => {
    const first = json(200, {items: [{name: 'a', metadata: {continue: 'wrong'}}], metadata: {continue: 'right'}})
    const {client} = await serve([first, (response, {url}) => page(url.searchParams.get('continue'))(response)])
    assert.deepEqual(await eventsOf(client), ['a', 'right'])
  })
})
