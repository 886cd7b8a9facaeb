# One policy, with a budget for each of two teams.
# sysched check examples/shop.yaml --demo --policy examples/policies
apiVersion: sysched/v1
kind: Policy
metadata:
  name: exs-budget
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  validations:
    - expression: placement.addedExs <= int(params.data.budget)
      messageExpression: >-
        'One pod adds ' + string(placement.addedExs) + ' ExS to ' + placement.node.name +
        ', over the budget of ' + params.data.budget + '. Narrow its seccomp profile.'
---
apiVersion: sysched/v1
kind: PolicyBinding
metadata:
  name: team-budgets
spec:
  policyName: exs-budget
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: [shop, data]}
  # With no namespace here, each workload gets the ConfigMap of its own.
  paramRef: {name: exs-budget, parameterNotFoundAction: Deny}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: exs-budget, namespace: shop}
data:
  budget: '150'
---
apiVersion: v1
kind: ConfigMap
metadata: {name: exs-budget, namespace: data}
data:
  budget: '40'
