apiVersion: v2
name: dray
description: Keeps warehouse tables filled from files in Amazon S3
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
