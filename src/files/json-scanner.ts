const [QUOTE, BACKSLASH, OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET] = [0x22, 0x5c, 0x7b, 0x7d, 0x5b, 0x5d]

export const NOT_FOUND = -1

/** Tells JSON from YAML that also begins with a bracket. */
export const JSON_START = /^[\s[]*(?:\{\s*["}]|\])/

/** Finds where one object, array or string ends, in text that may come in pieces. It does not validate. */
export class JsonScanner {
  #depth = 0
  #inString = false
  /** Characters to pass over in the next piece: 1 if this one ended on a backslash. */
  #skip = 0

  /** The offset just past the value, or NOT_FOUND if it goes on in the next piece. */
  findEnd(text: string, start: number): number {
    const {length} = text
    let depth = this.#depth
    let inString = this.#inString
    let at = start + this.#skip
    while (at < length) {
      const code = text.charCodeAt(at++)
      if (inString) {
        if (code === BACKSLASH) at++
        else if (code === QUOTE) {
          if (depth === 0) return at
          inString = false
        }
      } else if (code === QUOTE) inString = true
      else if (code < OPEN_BRACKET) continue
      else if (code === OPEN_BRACE || code === OPEN_BRACKET) depth++
      else if ((code === CLOSE_BRACE || code === CLOSE_BRACKET) && --depth === 0) return at
    }
    this.#depth = depth
    this.#inString = inString
    this.#skip = at - length
    return NOT_FOUND
  }
}

/**
 * Where the object at `start` is likely to end, found with `indexOf`, which is several times as fast as scanning.
 * JSON.parse proves the guess: no object is the beginning of another.
 */
export function guessObjectEnd(text: string, start: number): number {
  return text[start + 1] === '"' ? endBeforeNextItem(text, start) : endByIndentation(text, start)
}

/** The API server writes no white space, and begins every item with the same key. A run ends ahead of that. */
function endBeforeNextItem(text: string, start: number): number {
  const close = text.indexOf(`},${text.slice(start, start + '{"metadata":'.length)}`, start)
  if (close >= 0) return close + 1
  return text.endsWith('},') ? text.length - ','.length : NOT_FOUND
}

/** kubectl and jq indent the closing brace like the opening one. */
function endByIndentation(text: string, start: number): number {
  let lineEnd = start - 1
  while (text[lineEnd] === ' ' || text[lineEnd] === '\t') lineEnd--
  if (text[lineEnd] !== '\n') return NOT_FOUND
  const column = start - lineEnd
  for (let close = text.indexOf('}', start); close >= 0; close = text.indexOf('}', close + 1)) {
    if (text[close - column] === '\n') return close + 1
  }
  return NOT_FOUND
}
