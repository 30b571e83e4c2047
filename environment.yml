# Everything that a build needs, with no root. `CLICKMILL_CONDA=1 scripts/demo`
# makes this environment in build/conda-env and builds with it.
name: clickmill
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc=13
  - gxx=13
  - cmake=4
  - ninja
  - pkg-config
  - python=3.12
  - pip
  # Version 5 has another launcher, with other options and other ways to end a job.
  - openmpi=4.1
  - cli11=2
  - cpp-httplib=0.43
  - cppzmq
  - eigen=3.4
  - fast_float
  - fmt=12
  - glog=0.7
  - gmock
  - gtest
  - isa-l
  - libabseil
  - libhwy=1.4
  - libonnx
  - libprotobuf
  - nlohmann_json
  - onednn=3.*=omp*
  - simdjson
  - tomlplusplus
  - xxhash
  - zeromq
  - zstd
