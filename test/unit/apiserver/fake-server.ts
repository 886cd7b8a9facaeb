import {once} from 'node:events'
import {createServer} from 'node:http'

import {connect} from '../../../src/apiserver/connect.js'
import {scratchFile} from '../../support/scratch.js'

export const json =
  (status, body, headers = {}) =>
  (response) =>
    response.writeHead(status, {'Content-Type': 'application/json', ...headers}).end(JSON.stringify(body))

export const failure = (status, message, headers = {}) => json(status, {kind: 'Status', message}, headers)

/** For faults that a real API server cannot be made to give. Call it in a `describe`, which it cleans up after. */
export function useFakeServers() {
  const cleanups = []
  afterEach(() => cleanups.splice(0).forEach((cleanup) => cleanup()))

  /** Answers with each handler in turn, and with the last one from then on. */
  return async (handlers, options = {}) => {
    const requests = []
    const server = createServer((request, response) => {
      requests.push({url: new URL(request.url, 'http://127.0.0.1'), headers: request.headers, socket: request.socket})
      handlers[Math.min(requests.length, handlers.length) - 1](response, requests.at(-1))
    })
    await once(server.listen(0, '127.0.0.1'), 'listening')
    const kubeconfig = scratchFile('config', {
      'current-context': 'fake',
      clusters: [{name: 'fake', cluster: {server: `http://127.0.0.1:${server.address().port}`}}],
      contexts: [{name: 'fake', context: {cluster: 'fake', user: 'fake'}}],
      users: [{name: 'fake', user: {token: 'hunter2'}}],
    })
    const client = await connect({kubeconfig, warn() {}, ...options})
    cleanups.push(() => {
      client.close()
      server.close().closeAllConnections()
    })
    return {client, requests, server}
  }
}
