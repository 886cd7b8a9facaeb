import {renameSync, symlinkSync} from 'node:fs'
import {join} from 'node:path'

import {scratchFolder} from './scratch.js'

/** A folder laid out as the kubelet lays out a ConfigMap or a Secret, and updated as it does: by swapping one link. */
export function aVolume(files) {
  const folder = scratchFolder()
  const update = (next) => {
    symlinkSync(scratchFolder(next), join(folder, '..data_tmp'))
    renameSync(join(folder, '..data_tmp'), join(folder, '..data'))
  }
  update(files)
  for (const name of Object.keys(files)) symlinkSync(join('..data', name), join(folder, name))
  return {folder, update}
}
