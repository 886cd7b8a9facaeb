import assert from 'node:assert/strict'
import {randomBytes} from 'node:crypto'
import {fileSource, LARGE_READ} from '../../../src/files/sources.js'
import {scratchFile} from '../../support/scratch.js'

describe('a large file', () => {
  for (const size of [LARGE_READ, LARGE_READ + 1, 3 * LARGE_READ]) {
    it(`of ${size} bytes arrives whole, in chunks that later reads leave alone`, async () => {
      const bytes = randomBytes(size)
      const chunks = []
      for await (const chunk of fileSource(scratchFile('large.bin', bytes)).open()) chunks.push(chunk)
      assert.ok(Buffer.concat(chunks).equals(bytes))
    })
  }
})
