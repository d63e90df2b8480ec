apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: pagecover
spec:
  replicas: 2 # workers beyond kafka.statePartitions get no share of the table
  serviceName: pagecover-peers
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: pagecover
  template:
    metadata:
      labels:
        app.kubernetes.io/name: pagecover
    spec:
      terminationGracePeriodSeconds: 45 # a worker drains for at most 20 s and exits within 40 s
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: pagecover
      containers:
        - name: worker
          image: pagecover
          args:
            - worker
            - --config=/etc/pagecover/pagecover.yaml
            - --work-dir=/var/lib/pagecover
          envFrom:
            - secretRef: {name: pagecover}
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: PAGECOVER_WEB__ADVERTISEDURL
              value: http://$(POD_NAME).pagecover-peers:6066
          ports:
            - {name: http, containerPort: 6066}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 15
            timeoutSeconds: 5
            failureThreshold: 4
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 768Mi}
            limits: {cpu: "2", memory: 1Gi} # the decoders share all but 320Mi of it
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: work, mountPath: /var/lib/pagecover}
            - {name: config, mountPath: /etc/pagecover, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: pagecover}
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
  volumeClaimTemplates:
    - metadata:
        name: work
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
