{{- define "dray.labels" -}}
app.kubernetes.io/name: dray
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "dray.podSecurity" -}}
runAsNonRoot: true
runAsUser: 7460
runAsGroup: 7460
fsGroup: 7460
seccompProfile: { type: RuntimeDefault }
{{- end }}

{{- define "dray.containerSecurity" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: { drop: [ALL] }
{{- end }}

{{- define "dray.shardTemplate" -}}
spec:
  serviceAccountName: {{ .Release.Name }}-shard
  automountServiceAccountToken: false
  enableServiceLinks: false
  imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
  nodeSelector: {{ toJson .Values.shards.nodeSelector }}
  tolerations: {{ toJson .Values.shards.tolerations }}
  securityContext: {{- include "dray.podSecurity" . | nindent 4 }}
  containers:
    - name: dray
      image: {{ .Values.image | quote }}
      env: {{ toJson .Values.env }}
      resources: {{ toJson .Values.shards.resources }}
      securityContext: {{- include "dray.containerSecurity" . | nindent 8 }}
      volumeMounts:
        - { name: scratch, mountPath: /tmp }
  volumes:
    - { name: scratch, emptyDir: {} }
{{- end }}
