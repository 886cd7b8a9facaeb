# sysched score examples/pod.yaml --demo
apiVersion: v1
kind: Pod
metadata:
  name: web
  labels:
    app.kubernetes.io/name: web
spec:
  securityContext:
    seccompProfile:
      type: Localhost
      localhostProfile: operator/nginx.json
  containers:
    - name: nginx
      image: nginx:1.22
      ports:
        - containerPort: 80
      resources:
        requests:
          cpu: 250m
          memory: 128Mi
