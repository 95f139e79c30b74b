{{- range list .Release.Name (printf "%s-shard" .Release.Name) }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ . }}
  labels: {{- include "dray.labels" $ | nindent 4 }}
  annotations: {{ toJson $.Values.serviceAccountAnnotations }}
{{- end }}
{{- if .Values.shards.enabled }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "dray.labels" . | nindent 4 }}
rules:
  - { apiGroups: [batch], resources: [jobs], verbs: [create, get, list, delete] }
  - { apiGroups: [""], resources: [secrets], verbs: [create] }
  - { apiGroups: [""], resources: [pods], verbs: [list] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "dray.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .Release.Name }} }
subjects:
  - { kind: ServiceAccount, name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }} }
{{- end }}
