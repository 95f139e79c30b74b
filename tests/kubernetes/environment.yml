# A control plane, and Helm. `make test-kubernetes` creates it in .env/kubernetes.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - kubernetes-server=1.34.3
  - etcd=3.4.16
  - kubernetes-helm=4.2.0
