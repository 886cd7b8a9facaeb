// A module of its own, so that the build keeps only this much of the client, in a file that offline commands never load.
export {KubeConfig} from '@kubernetes/client-node'
