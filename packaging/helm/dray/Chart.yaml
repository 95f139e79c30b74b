apiVersion: v2
name: dray
description: Keeps warehouse tables filled from files in Amazon S3
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.29.0-0"
