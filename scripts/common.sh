# shellcheck shell=bash
# What the scripts share. Progress goes to standard error, so that standard output holds only a program's own.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
build_dir=$root/build

# require_packages NAME...: installs those of the Debian packages that are missing.
require_packages() {
  # Elsewhere than Debian the user installs them, and CMake says what it lacks.
  command -v dpkg-query >/dev/null || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "error: packages are missing, and there is no sudo to install them" >&2
      echo "fix: as root, run: apt-get update && apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >&2
}

# Installs what the build needs, and configures build/ unless Ninja already builds this checkout there.
configure() {
  require_packages clang-19 cmake graphviz ninja-build libclang-19-dev libclang-cpp19-dev llvm-19-dev \
    doctest-dev libboost-graph-dev libcli11-dev libcsv-dev libeigen3-dev libfmt-dev libicu-dev libpugixml-dev \
    librandom123-dev libtbb-dev libxxhash-dev nlohmann-json3-dev tao-pegtl-dev zlib1g-dev \
    libopenmpi-dev openmpi-bin
  if [[ ! -f $build_dir/build.ninja ]] ||
    ! grep -qsxF "CMAKE_HOME_DIRECTORY:INTERNAL=$root" "$build_dir/CMakeCache.txt"; then
    cmake --fresh -S "$root" -B "$build_dir" -G Ninja -DCMAKE_CXX_COMPILER=clang++-19 --log-level=WARNING >&2
  fi
}

# build TARGET...
build() {
  configure
  cmake --build "$build_dir" --parallel "$(nproc)" --target "$@" >&2
}
