# shellcheck shell=bash
# Sourced by the other scripts: the Debian packages that each job needs, and how to get them.

BUILD_PACKAGES=(g++ cmake ninja-build ccache libcli11-dev libfmt-dev nlohmann-json3-dev
  libzstd-dev liblz4-dev libarchive-dev libdeflate-dev zlib1g-dev libbz2-dev liblzma-dev libssl-dev
  libfccp-dev libutfcpp-dev libiberty-dev libtomlplusplus-dev libpugixml-dev libyaml-dev libcadical-dev)
# shellcheck disable=SC2034
TEST_PACKAGES=(libgtest-dev librapidcheck-dev lld binutils-aarch64-linux-gnu python3-pytest
  python3-pytest-xdist python3-packaging python3-pip python3-zstandard python3-lz4 umoci skopeo elfutils patchelf chromium pkgconf
  squashfs-tools rpm cpio p7zip-full makeself zip docker-registry
  binutils-mingw-w64-x86-64 osslsigncode python3-pefile procps)
# shellcheck disable=SC2034
LINT_PACKAGES=(clang-format clang-tidy python3-venv shellcheck git)

# Installs those that are missing. Elsewhere than on Debian or Ubuntu, that is left to you.
need_packages() {
  command -v dpkg-query >/dev/null || return 0
  local missing=() package as_root=()
  local installed
  installed=$(dpkg-query -W -f='${db:Status-Abbrev}${Package}\n' "$@" 2>/dev/null || true)
  for package in "$@"; do
    grep -qxF "ii $package" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Puts CUDA toolkit 13.0 on PATH, from NVIDIA's wheels, unless there is an nvcc already. cuBLAS gives
# the tests real libraries to read, with cubins and with PTX.
need_nvcc() {
  command -v nvcc >/dev/null && return 0
  local prefix
  prefix=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/build/cuda
  if [ ! -e "$prefix/nvidia/cu13/lib64" ]; then
    echo "Installing CUDA toolkit 13.0 into $prefix" >&2
    rm -rf "$prefix"
    PIP_ROOT_USER_ACTION=ignore /usr/bin/python3 -m pip install -q --target "$prefix" \
      'cuda-toolkit[nvcc,nvvm,crt,cccl,cudart,cublas]==13.0.2' >&2
    ln -s lib "$prefix/nvidia/cu13/lib64"
  fi
  export PATH=$prefix/nvidia/cu13/bin:$PATH
}

# need_uv PRESET puts uv beside that preset's program, which looks there first.
need_uv() {
  local build
  build=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/build
  if [ ! -x "$build/uv/bin/uv" ]; then
    need_packages python3-pip
    echo "Installing uv into $build/uv" >&2
    PIP_ROOT_USER_ACTION=ignore /usr/bin/python3 -m pip install -q --upgrade --target "$build/uv" 'uv>=0.9.8' >&2
  fi
  mkdir -p "$build/$1"
  ln -sfn ../uv/bin/uv "$build/$1/uv"
}

# Sets CUVET_COMPAT to a real cuda-compat from conda-forge. Without micromamba, its test is skipped.
want_compat() {
  CUVET_COMPAT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/build/compat
  export CUVET_COMPAT
  if [ ! -e "$CUVET_COMPAT/installed" ] && command -v micromamba >/dev/null; then
    rm -rf "$CUVET_COMPAT"
    micromamba create -q -y -p "$CUVET_COMPAT" --no-deps --override-channels -c conda-forge \
      cuda-compat-impl=575.57.08 >&2 && touch "$CUVET_COMPAT/installed"
  fi
}

# build PRESET [CMAKE OPTION]... ; set TARGET to build only the targets that it lists.
build() {
  local preset=$1 root targets
  shift
  read -ra targets <<<"${TARGET:-}"
  root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
  need_packages "${BUILD_PACKAGES[@]}"
  if (($#)) || [ ! -f "$root/build/$preset/build.ninja" ]; then
    cmake -S "$root" --preset "$preset" "$@" --log-level=WARNING >/dev/null
  fi
  if [ -t 2 ]; then
    ninja -C "$root/build/$preset" "${targets[@]}" >&2
  else
    local log
    [ -f "$root/build/$preset/.ninja_log" ] || echo "The first $preset build takes some minutes." >&2
    log=$(ninja -C "$root/build/$preset" "${targets[@]}") || { echo "$log" >&2; return 1; }
  fi
}
