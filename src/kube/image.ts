import {createHash} from 'node:crypto'
import type {Container} from './pod-spec.js'

/** No image's name can start with this. */
const HASHED = '#'

/** What a snapshot stores in place of an image's name: enough to tell which ProfileBindings match it. */
export function hashedImage(image: string): string {
  return image.startsWith(HASHED) ? image : HASHED + createHash('sha256').update(image).digest('base64url').slice(0, 8)
}

export function runsImage({image}: Container, wanted: string): boolean {
  return image?.startsWith(HASHED) ? image === hashedImage(wanted) : image === wanted
}

const originals = new WeakMap<Container[], Container[]>()

/** A copy of the list, with an image from `nextImage` for each container. Neither list may be changed afterwards. */
export function withImages(containers: Container[], nextImage: () => string | undefined): Container[] {
  const copy = containers.map((container) => ({image: nextImage(), ...container}))
  originals.set(copy, containers)
  return copy
}

/** A list that differs from this one in its images at most. It is the key to what many lists have in common. */
export function imagesAside(containers: Container[]): Container[] {
  return originals.get(containers) ?? containers
}
