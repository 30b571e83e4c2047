# Shared by the other scripts: installs missing Debian or Ubuntu packages, and builds.
# shellcheck shell=bash

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Installs those of the named packages that are missing, and says which.
need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt here. Assuming that the equivalents of these are installed: $*" >&2
    return
  fi
  local missing=() package sudo=()
  for package; do
    [[ $(dpkg-query -W -f='${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing: ${missing[*]}" >&2
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Builds the given CMake target into build/.
build() {
  local packages=(
    g++ cmake ninja-build pkg-config protobuf-compiler openmpi-bin libopenmpi-dev libzmq3-dev
    libprotobuf-dev libeigen3-dev libgoogle-glog-dev libgtest-dev libgmock-dev libdnnl-dev
    libcli11-dev libtomlplusplus-dev nlohmann-json3-dev libfmt-dev libxxhash-dev libfast-float-dev
    libabsl-dev libhwy-dev libisal-dev
  )
  need_packages "${packages[@]}"
  # Ubuntu 22.04 has zmq.hpp in libzmq3-dev.
  [[ -e /usr/include/zmq.hpp ]] || need_packages cppzmq-dev
  [[ -e build/CMakeCache.txt ]] || export CMAKE_GENERATOR=Ninja
  cmake -S . -B build --log-level=WARNING -DCLICKMILL_WERROR="${CLICKMILL_WERROR:-OFF}"
  cmake --build build --parallel "$(nproc)" --target "$1"
}
