// What a cluster draws at random is derived from names here, so that every run gives the same file.
import {createHash} from 'node:crypto'

export const CREATED = '2026-01-12T09:00:00Z'

// The alphabet of Kubernetes' generated names.
const ALPHABET = 'bcdfghjklmnpqrstvwxz2456789'

const digest = (seed) => createHash('sha256').update(seed).digest()

export function suffix(seed, length) {
  return Array.from(digest(seed).subarray(0, length), (byte) => ALPHABET[byte % ALPHABET.length]).join('')
}

export function uid(kind, name, namespace = '') {
  const hex = digest(`${kind}/${namespace}/${name}`).toString('hex')
  return hex.replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5')
}

export function object(apiVersion, kind, metadata, body) {
  const assigned = {uid: uid(kind, metadata.name, metadata.namespace), creationTimestamp: CREATED}
  return {apiVersion, kind, metadata: {...metadata, ...assigned}, ...body}
}
