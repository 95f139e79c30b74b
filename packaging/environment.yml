# What builds the conda package. `make package` creates it in .env/packaging.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - rattler-build=0.63.0
