// Records the syscalls of real servers into examples/profiles.json.
//
// On Debian 12, with the packages' own daemons left stopped:
//   apt-get install --no-install-recommends strace apache2-bin beanstalkd dnsmasq-base haproxy lighttpd memcached \
//     mosquitto mosquitto-clients nginx postgresql-15 redis-server unbound
//   node scripts/record-profiles.js && node scripts/make-demo.js
//
// Timing decides whether a few calls are made (a contended lock, an interrupted sleep), so runs can differ slightly.
import {execFileSync} from 'node:child_process'
import {readFileSync, writeFileSync} from 'node:fs'

import {servers} from './record-profiles/servers.js'
import {traceServer} from './record-profiles/trace.js'

const OUTPUT = new URL('../examples/profiles.json', import.meta.url)

const outputOf = (command, ...args) => execFileSync(command, args, {encoding: 'utf8'}).trim()

function describeSource() {
  const release = /^PRETTY_NAME="(.*)"$/m.exec(readFileSync('/etc/os-release', 'utf8'))[1]
  return (
    `Recorded with strace -f on ${release}, ${outputOf('dpkg', '--print-architecture')}. ` +
    'Each server ran as an unprivileged user through start-up, a small client workload and a graceful shutdown. ' +
    "The lists omit a container runtime's start-up calls and whatever the workload did not reach: " +
    'they are example data, not profiles to enforce.'
  )
}

// First, so that a missing package fails before anything is started.
const packages = Object.fromEntries(
  Object.values(servers).map(({debianPackage}) => [
    debianPackage,
    outputOf('dpkg-query', '--show', '--showformat=${Version}', debianPackage),
  ]),
)

const profiles = {}
for (const [name, server] of Object.entries(servers)) {
  profiles[name] = await traceServer(name, server)
  console.error(`${name}: ${profiles[name].length} syscalls`)
}

writeFileSync(OUTPUT, JSON.stringify({source: describeSource(), packages, profiles}, null, 2) + '\n')
