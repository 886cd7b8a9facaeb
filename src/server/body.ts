import type {IncomingMessage} from 'node:http'
import {messageOf} from '../errors/errors.js'

/** A request that gets a status in the 400s. */
export class RefusedRequest extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message)
  }
}

export async function readJson(request: IncomingMessage, maxBytes: number): Promise<unknown> {
  const bytes = await readBody(request, maxBytes)
  try {
    return JSON.parse(bytes.toString())
  } catch (error) {
    // V8 quotes the text around the fault, which in a pod may be a secret.
    const where = /at position \d+/.exec(messageOf(error))?.[0]
    throw new RefusedRequest(400, where ? `The body is not JSON, ${where}.` : 'The body is not JSON.')
  }
}

/** The rest of a body that is too large is read and dropped: a client that is cut off mid-write never sees the 413. */
function readBody(request: IncomingMessage, maxBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = []
    let size = 0
    const refuse = () => {
      request.off('data', keep).resume()
      chunks.length = 0
      const remedy = 'Set nodeCacheCapable on the extender, or raise --max-body-mib.'
      reject(new RefusedRequest(413, `The body is larger than ${maxBytes} bytes. ${remedy}`))
    }
    const keep = (chunk: Buffer) => {
      size += chunk.length
      if (size > maxBytes) refuse()
      else chunks.push(chunk)
    }
    request.on('data', keep)
    request.on('end', () => resolve(Buffer.concat(chunks)))
    request.on('error', () => reject(new RefusedRequest(408, 'The body was cut off, or came too slowly.')))
    if (Number(request.headers['content-length']) > maxBytes) refuse()
  })
}
