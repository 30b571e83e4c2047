# Shared by the other scripts: gets the libraries, from apt or else from conda-forge, and builds.
# CLICKMILL_CONDA=1 always takes conda-forge, and CLICKMILL_CONDA=0 never does.
# shellcheck shell=bash

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

system_packages=(
  g++ cmake ninja-build pkg-config protobuf-compiler openmpi-bin libopenmpi-dev libzmq3-dev
  libprotobuf-dev libeigen3-dev libgoogle-glog-dev libgtest-dev libgmock-dev libdnnl-dev
  libcli11-dev libtomlplusplus-dev nlohmann-json3-dev libfmt-dev libxxhash-dev libfast-float-dev
  libabsl-dev libhwy-dev libisal-dev libzstd-dev libcpp-httplib-dev libsimdjson-dev libonnx-dev
  python3-dev python3-pip
)

has_apt() { command -v apt-get >/dev/null; }

missing_packages() {
  local package
  for package; do
    [[ $(dpkg-query -W -f='${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
      echo "$package"
  done
}

# sudo may ask for a password only if there is a terminal to type it on.
can_be_root() {
  ((EUID == 0)) || sudo -n true 2>/dev/null ||
    { [[ -t 0 ]] && command -v sudo >/dev/null && sudo -v; }
}

# Installs those of the named packages that are missing, and says which.
need_packages() {
  if ! has_apt; then
    echo "There is no apt here. Assuming that the equivalents of these are installed: $*" >&2
    return
  fi
  local missing sudo=()
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0
  if ! can_be_root; then
    echo "Only root can install these missing packages: ${missing[*]}" >&2
    return 1
  fi
  echo "Installing: ${missing[*]}" >&2
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# An active environment would lend the build some of its tools and libraries, and not others.
leave_conda() {
  [[ -n ${CONDA_PREFIX:-} ]] || return 0
  local folder folders kept=() name
  IFS=: read -ra folders <<<"$PATH"
  for folder in "${folders[@]}"; do
    [[ -d $folder/../conda-meta ]] || kept+=("$folder")
  done
  PATH=$(IFS=: && echo "${kept[*]}")
  for name in CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CMAKE_PREFIX_PATH PKG_CONFIG_PATH \
    LD_LIBRARY_PATH NVCC_PREPEND_FLAGS; do
    [[ ${!name:-} != *@("$CONDA_PREFIX"|-conda-)* ]] || unset "$name"
  done
  unset CONDA_PREFIX
}

# Builds the given CMake target into the given folder, which `built` then names.
compile() {
  built=$2
  [[ -e $built/CMakeCache.txt ]] || local -x CMAKE_GENERATOR=Ninja
  cmake -S . -B "$built" --log-level=WARNING -DCLICKMILL_TESTS=ON \
    -DCLICKMILL_WERROR="${CLICKMILL_WERROR:-OFF}"
  cmake --build "$built" --parallel "$(nproc)" --target "$1"
}

build_with_system() {
  need_packages "${system_packages[@]}"
  # Ubuntu 22.04 has zmq.hpp in libzmq3-dev.
  [[ -e /usr/include/zmq.hpp ]] || need_packages cppzmq-dev
  leave_conda
  [[ ! -L build/clickmill ]] || rm build/clickmill
  compile "$1" build
}

# Makes the environment in the given folder, unless it is there and environment.yml is unchanged.
need_conda_env() {
  [[ -e $1/environment.yml && $(<environment.yml) == "$(<"$1/environment.yml")" ]] && return
  # In a user's shell these are often functions, which a script sees only by the two variables.
  local tool
  tool=$(type -P micromamba || type -P "${MAMBA_EXE:-mamba}" || type -P "${CONDA_EXE:-conda}" || :)
  if [[ -z $tool ]]; then
    cat >&2 <<END
This build takes its compiler and libraries from conda-forge, and needs micromamba, mamba or conda
on the PATH. Install one (none needs root), and run this again.
Or have these packages or their equivalents installed instead, and set
CLICKMILL_CONDA=0: ${system_packages[*]} cppzmq-dev
END
    return 1
  fi
  echo "Making $1 from environment.yml, with $tool." >&2
  rm -rf "$1" build/conda
  CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true \
    "$tool" env create --quiet --prefix "$1" --file environment.yml
  cp environment.yml "$1"
}

build_with_conda() {
  local env=$PWD/build/conda-env
  need_conda_env "$env"
  leave_conda
  PATH=$env/bin:$PATH
  CC=$env/bin/gcc CXX=$env/bin/g++ compile "$1" build/conda
  [[ -e build/clickmill ]] || ln -sf conda/clickmill build/clickmill
  echo "The program is build/conda/clickmill, and its mpirun is build/conda-env/bin/mpirun." >&2
}

can_use_apt() {
  has_apt && { [[ -z $(missing_packages "${system_packages[@]}") ]] || can_be_root; }
}

# Builds the given CMake target, in whichever way this user can.
build() {
  case ${CLICKMILL_CONDA:-} in
    0) build_with_system "$1" ;;
    "") if can_use_apt; then build_with_system "$1"; else build_with_conda "$1"; fi ;;
    *) build_with_conda "$1" ;;
  esac
}
