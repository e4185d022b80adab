# A synthetic cluster. Every value that must never be kept contains the word hunter2.
apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: node-a
    creationTimestamp: 2026-01-01T00:00:00Z
    labels: {topology.kubernetes.io/zone: a}
    resourceVersion: "1001"
  spec:
    taints: [{key: gpu, effect: NoSchedule}]
  status:
    allocatable: {cpu: 3920m, memory: 15Gi, nvidia.com/gpu: 2}
    capacity: {cpu: 4, memory: 16Gi}
    conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-03-01T11:59:00Z"}]
    images: [{names: ["web:2"], sizeBytes: 123456789012}]
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-6d4b7-x2x9z
    namespace: shop
    creationTimestamp: "2026-03-01T10:00:00Z"
    annotations: {note: hunter2}
    managedFields: [{manager: hunter2}]
    labels: {team: retail, pod-template-hash: 6d4b7}
    ownerReferences: [{kind: ReplicaSet, name: web-6d4b7, controller: true}]
  spec:
    nodeName: node-a
    priorityClassName: high
    overhead: {cpu: 10m}
    tolerations: [{key: gpu, operator: Exists}]
    volumes:
    - {name: data, persistentVolumeClaim: {claimName: web-data}}
    - {name: keys, csi: {driver: vault, volumeAttributes: {password: hunter2}}}
    - {name: host, hostPath: {path: /hunter2}}
    initContainers:
    - {name: migrate, resources: {requests: {cpu: 2}}, command: [hunter2]}
    - {name: proxy, restartPolicy: Always, resources: {requests: {cpu: 0.05}}}
    containers:
    - name: app
      image: web:2
      args: [hunter2]
      env: [{name: PASSWORD, value: hunter2}]
      livenessProbe: {exec: {command: [hunter2]}}
      ports: [{containerPort: 80, hostPort: 8080}]
      resources: {requests: {cpu: 250m}, limits: {memory: 1.5Gi, nvidia.com/gpu: 1}}
  status:
    phase: Running
    conditions: [{type: PodScheduled, status: "True", lastTransitionTime: "2026-03-01T10:00:05Z", message: hunter2}]
    containerStatuses: [{name: app, state: {running: {startedAt: "2026-03-01T11:00:00Z"}}}]
- apiVersion: v1
  kind: Pod
  metadata: {name: waiting, namespace: shop, creationTimestamp: "2026-03-01T10:00:00Z"}
  spec: {containers: [{name: app}]}
  status: {phase: Pending}
- apiVersion: v1
  kind: Pod
  metadata:
    name: done
    namespace: shop
    creationTimestamp: "2026-03-01T10:00:00Z"
    ownerReferences: [{kind: Workflow, name: nightly, controller: true}]
  spec: {nodeName: node-a, containers: [{name: app}]}
  status:
    phase: Succeeded
    containerStatuses: [{name: app, state: {terminated: {finishedAt: "2026-03-01T11:00:00Z", message: hunter2}}}]
kind: List
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata:
  name: nightly
  namespace: shop
  ownerReferences: [{kind: CronWorkflow, name: night, controller: true}]
spec: {arguments: hunter2}
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: cart, namespace: shop}
spec:
  replicas: 4
  strategy: {canary: {maxSurge: 25%, steps: [{analysis: {args: hunter2}}]}}
  template:
    metadata: {annotations: {note: hunter2}}
    spec: {containers: [{name: app, env: [{name: PASSWORD, value: hunter2}]}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report, namespace: shop}
spec:
  schedule: "0 3 * * *"
  jobTemplate: {spec: {template: {spec: {containers: [{name: app, args: [hunter2]}]}}}}
---
apiVersion: v1
kind: Secret
metadata: {name: hunter2, namespace: shop, ownerReferences: [{kind: Deployment, name: web, controller: true}]}
stringData: {password: hunter2}
---
apiVersion: autoscaling/v1
items:
- metadata: {name: old, namespace: shop}
  spec: {scaleTargetRef: {kind: Rollout, name: cart}, maxReplicas: 9, targetCPUUtilizationPercentage: 70}
kind: HorizontalPodAutoscalerList
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: new, namespace: shop}
spec:
  scaleTargetRef: {kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 20
  metrics: [{type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 60}}}]
  behavior: {scaleDown: {stabilizationWindowSeconds: 600}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: cap, namespace: shop}
spec: {hard: {requests.cpu: 10, pods: 1k}}
status: {used: {requests.cpu: 310m}}
---
apiVersion: v1
kind: LimitRange
metadata: {name: bounds, namespace: shop}
spec: {limits: [{type: Container, max: {cpu: 2}, maxLimitRequestRatio: {memory: 1.5}}]}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web, namespace: shop}
spec: {minAvailable: 50%, selector: {matchLabels: {team: retail}}}
