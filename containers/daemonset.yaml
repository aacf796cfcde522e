# Telemetry from every Jetson of a k3s cluster. See docs/reference/containers.md.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: jetwatt
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: jetwatt}
  template:
    metadata:
      labels: {app.kubernetes.io/name: jetwatt}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9755"}
    spec:
      nodeSelector: {jetwatt: "true"}
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 9755
        runAsGroup: 9755
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: jetwatt
          image: localhost/jetwatt:latest
          imagePullPolicy: IfNotPresent
          ports:
            - {name: metrics, containerPort: 9755}
          # Not /healthz: it fails when a sensor does, and a restart would not mend that.
          livenessProbe:
            httpGet: {path: /metrics, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 10
          resources:
            requests: {cpu: 10m, memory: 32Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: sys, mountPath: /host/sys, readOnly: true}
            - {name: release, mountPath: /host/etc/nv_tegra_release, readOnly: true}
            - {name: modes, mountPath: /host/etc/nvpmodel.conf, readOnly: true}
            - {name: mode, mountPath: /host/var/lib/nvpmodel, readOnly: true}
            - {name: state, mountPath: /var/lib/jetwatt}
      volumes:
        - {name: sys, hostPath: {path: /sys, type: Directory}}
        - {name: release, hostPath: {path: /etc/nv_tegra_release, type: File}}
        - {name: modes, hostPath: {path: /etc/nvpmodel.conf, type: File}}
        - {name: mode, hostPath: {path: /var/lib/nvpmodel, type: Directory}}
        - {name: state, emptyDir: {}}
