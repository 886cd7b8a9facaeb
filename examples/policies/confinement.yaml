# Outside the system's namespaces, every container is confined and none can reach the listed syscalls.
apiVersion: sysched/v1
kind: Policy
metadata:
  name: confinement
spec:
  variables:
    - name: loose
      expression: containers.filter(c, !(c.confinement in ['profile', 'runtime-default', 'sandboxed'])).map(c, c.name)
    - name: reached
      # syscall() fails on a misspelt name, which would otherwise never be found.
      expression: "['bpf', 'init_module', 'kexec_load', 'userfaultfd'].filter(name, syscall(name) in syscalls)"
  validations:
    - expression: size(variables.loose) == 0
      messageExpression: "'No seccomp profile is enforced on ' + variables.loose.join(', ') + '. Set RuntimeDefault or a Localhost profile.'"
    - expression: size(variables.reached) == 0
      messageExpression: "'It can call ' + variables.reached.join(', ') + '. Use a profile that blocks them.'"
---
apiVersion: sysched/v1
kind: PolicyBinding
metadata:
  name: confine-tenants
spec:
  policyName: confinement
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, monitoring]}
