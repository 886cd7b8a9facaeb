// @oclif/plugin-command-snapshot records neither a flag's options nor which flag a short flag stands for.

const sortedEntries = (object) => Object.entries(object).sort(([a], [b]) => (a < b ? -1 : 1))

function spellings({name, char, aliases = [], charAliases = [], allowNo}) {
  const long = [name, ...aliases, ...(allowNo ? [`no-${name}`] : [])]
  const short = [...(char ? [char] : []), ...charAliases]
  return [...long.map((word) => `--${word}`), ...short.map((letter) => `-${letter}`)]
}

/** Each command's flags, as every way to write them: `-o`, `--output`, `--output=json`. */
export function commandSnapshot({commands}) {
  return sortedEntries(commands).map(([command, {aliases, flags}]) => ({
    command,
    aliases,
    flags: Object.fromEntries(
      sortedEntries(flags).map(([name, flag]) => [
        name,
        [...spellings(flag), ...(flag.options ?? []).map((option) => `--${name}=${option}`)],
      ]),
    ),
  }))
}

export function commandPromises(snapshot) {
  return snapshot.flatMap(({command, aliases, flags}) => [
    ...[command, ...aliases].map((name) => `command ${name}`),
    ...Object.entries(flags).flatMap(([name, forms]) =>
      forms.map((form) => (form.startsWith('--') ? `${command} ${form}` : `${command} ${form} for --${name}`)),
    ),
  ])
}
