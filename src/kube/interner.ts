import QuickLRU from 'quick-lru'

/** Hands back one object for equal values. It forgets old ones, so that a server's memory stays flat under churn. */
export class Interner<T extends object> {
  readonly #byJson = new QuickLRU<string, T>({maxSize: 20_000})

  readonly intern = (value: T): T => {
    const json = JSON.stringify(value)
    const known = this.#byJson.get(json)
    if (known) return known
    // The copy has no undefined fields, and holds no slice of the large text that the value was parsed from.
    const copy = JSON.parse(json) as T
    this.#byJson.set(json, copy)
    return copy
  }
}
