const words = (text: string): readonly string[] => text.trim().split(/\s+/)

// The field names of core/v1 and of the Security Profiles Operator, for telling a slip from a field that we do not use.

export const POD_FIELDS = words(`
  activeDeadlineSeconds affinity automountServiceAccountToken containers dnsConfig dnsPolicy enableServiceLinks
  ephemeralContainers hostAliases hostIPC hostNetwork hostPID hostUsers hostname hostnameOverride imagePullSecrets
  initContainers nodeName nodeSelector os overhead preemptionPolicy priority priorityClassName readinessGates
  resourceClaims resources restartPolicy runtimeClassName schedulerName schedulingGates securityContext serviceAccount
  serviceAccountName setHostnameAsFQDN shareProcessNamespace subdomain terminationGracePeriodSeconds tolerations
  topologySpreadConstraints volumes workloadRef`)

export const CONTAINER_FIELDS = words(`
  args command env envFrom image imagePullPolicy lifecycle livenessProbe name ports readinessProbe resizePolicy
  resources restartPolicy restartPolicyRules securityContext startupProbe stdin stdinOnce targetContainerName
  terminationMessagePath terminationMessagePolicy tty volumeDevices volumeMounts workingDir`)

const SHARED_SECURITY_FIELDS =
  'appArmorProfile runAsGroup runAsNonRoot runAsUser seLinuxOptions seccompProfile windowsOptions'

export const POD_SECURITY_FIELDS = words(`${SHARED_SECURITY_FIELDS}
  fsGroup fsGroupChangePolicy seLinuxChangePolicy supplementalGroups supplementalGroupsPolicy sysctls`)

export const CONTAINER_SECURITY_FIELDS = words(`${SHARED_SECURITY_FIELDS}
  allowPrivilegeEscalation capabilities privileged procMount readOnlyRootFilesystem`)

export const PROFILE_FIELDS = words(`
  architectures baseProfileName defaultAction disabled flags listenerMetadata listenerPath state syscalls`)

/** Maps whose keys are the user's own words. */
export const FREE_FORM_FIELDS = words(`
  annotations labels limits managedFields matchLabels nodeSelector options overhead requests selector status
  volumeAttributes`)
