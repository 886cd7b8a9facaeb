import fc from 'fast-check'
import assert from 'node:assert/strict'
import {SyscallSpace} from '../../../src/syscalls/space.js'

describe('the names among a set', () => {
  it('are the very set that those names make', () => {
    const names = fc.array(fc.nat(150).map(String), {maxLength: 100, size: 'max'})
    const property = fc.property(names, names, names, (present, later, asked) => {
      const space = new SyscallSpace()
      const set = space.of(present)
      space.of(later)
      assert.equal(space.among(set, asked), space.of(asked.filter((name) => present.includes(name))))
    })
    fc.assert(property, {seed: 1})
  })
})
