import {once} from 'node:events'
import http from 'node:http'
import https from 'node:https'
import {connect, createServer} from 'node:net'
import {pipeline} from 'node:stream'

/** An HTTP proxy that tunnels every CONNECT to `server`, whichever host was asked for. */
export async function startProxy(server) {
  const tunnels = []
  const proxy = http.createServer().on('connect', ({url, headers}, socket) => {
    tunnels.push({to: url, authorization: headers['proxy-authorization']})
    socket.write('HTTP/1.1 200 OK\r\n\r\n')
    pipeline(socket, connect(Number(new URL(server).port), '127.0.0.1'), socket, () => {})
  })
  return {tunnels, host: await listen(proxy), stop: () => proxy.close()}
}

/** A SOCKS5 proxy that likewise leads only to `server`. */
export async function startSocksProxy(server) {
  const proxy = createServer(async (socket) => {
    await once(socket, 'data')
    socket.write(Buffer.from([5, 0])) // No authentication.
    await once(socket, 'data')
    socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0])) // Connected.
    pipeline(socket, connect(Number(new URL(server).port), '127.0.0.1'), socket, () => {})
  })
  return {host: await listen(proxy), stop: () => proxy.close()}
}

/** Serves the control plane as its administrator under a path, as Rancher and `kubectl proxy` do. */
export async function startGateway({server, tokens}, ca, prefix) {
  const gateway = http.createServer(({url}, response) => {
    if (!url.startsWith(`${prefix}/`)) return response.writeHead(404).end()
    const headers = {Authorization: `Bearer ${tokens.admin}`}
    https.get(server + url.slice(prefix.length), {ca, headers, agent: false}, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    )
  })
  return {host: await listen(gateway), stop: () => gateway.close()}
}

async function listen(server) {
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  return `127.0.0.1:${server.address().port}`
}
