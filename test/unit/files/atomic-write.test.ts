import assert from 'node:assert/strict'
import {chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync} from 'node:fs'
import {dirname, join} from 'node:path'
import {gunzipSync} from 'node:zlib'
import {writeFileAtomically} from '../../../src/files/atomic-write.js'
import {scratchFile, scratchFolder} from '../../support/scratch.js'
import {program, shell} from './child.js'
import {refusal} from './reading.js'

function assertUntouched(file) {
  assert.equal(readFileSync(file, 'utf8'), 'old')
  assert.equal(readdirSync(dirname(file)).length, 1)
}

describe('writing a file atomically', () => {
  const chunks = Array.from({length: 30_000}, (_, index) => `é${index}\n`)

  it('writes every chunk, and leaves no other file or listener', async () => {
    const [folder, listeners] = [scratchFolder(), process.listenerCount('SIGTERM')]
    await writeFileAtomically(join(folder, 'out'), chunks)
    assert.equal(readFileSync(join(folder, 'out'), 'utf8'), chunks.join(''))
    assert.deepEqual([readdirSync(folder), process.listenerCount('SIGTERM')], [['out'], listeners])
  })

  it('zips when the name ends in .gz', async () => {
    const file = scratchFile('out.gz', 'old')
    await writeFileAtomically(file, chunks)
    assert.equal(gunzipSync(readFileSync(file)).toString(), chunks.join(''))
  })

  it("keeps the old file's mode", async () => {
    const file = scratchFile('out', 'old')
    chmodSync(file, 0o640)
    await writeFileAtomically(file, ['new'])
    assert.equal(statSync(file).mode & 0o777, 0o640)
  })

  it('writes through a link, even to a file that is not there yet', async () => {
    const folder = scratchFolder()
    symlinkSync('target', join(folder, 'link'))
    await writeFileAtomically(join(folder, 'link'), ['new'])
    assert.equal(readFileSync(join(folder, 'target'), 'utf8'), 'new')
    assert.ok(lstatSync(join(folder, 'link')).isSymbolicLink())
  })

  it('says when the folder is missing', () =>
    refusal(writeFileAtomically(join(scratchFolder(), 'gone/out'), []), {says: 'folder does not exist'}))

  it('says when the path is a folder', () => refusal(writeFileAtomically(scratchFolder(), []), {says: 'is a folder'}))

  let writer
  before(() => {
    writer = program(`
      import {randomBytes} from 'node:crypto'
      import {writeFileAtomically} from './atomic-write.js'
      const [path, signal] = process.argv.slice(2)
      function* chunks() {
        for (let n = 0; n < 100; n++) {
          if (n === 10 && signal) process.kill(process.pid, signal)
          yield randomBytes(20_000).toString('hex')
        }
      }
      await writeFileAtomically(path, chunks()).catch((error) => console.log(error.code, error.message))`)
  })

  it('writes straight into a pipe', async () => {
    assert.equal((await shell('"$NODE" "$1" >(wc -c)', writer)).stdout, '4000000')
  })

  for (const name of ['out', 'out.gz']) {
    it(`leaves the old ${name} whole when making the text fails`, async () => {
      const file = scratchFile(name, 'old')
      function* failing() {
        yield* chunks
        throw new Error('no more')
      }
      await assert.rejects(writeFileAtomically(file, failing()), /^Error: no more$/)
      assertUntouched(file)
    })

    for (const signal of ['SIGINT', 'SIGTERM']) {
      it(`leaves the old ${name} whole on ${signal}, and ends by that signal`, async () => {
        const file = scratchFile(name, 'old')
        assert.equal((await shell('exec "$NODE" "$@"', writer, file, signal)).signal, signal)
        assertUntouched(file)
      })
    }

    it(`leaves the old ${name} whole when the disk is full`, async () => {
      const file = scratchFile(name, 'old')
      assert.match((await shell('ulimit -f 100; "$NODE" "$@"', writer, file)).stdout, /^FileUnwritable .*no room/)
      assertUntouched(file)
    })
  }
})
