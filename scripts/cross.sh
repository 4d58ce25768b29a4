# shellcheck shell=bash
# Sourced by the other scripts, after packages.sh: the libraries for each platform, from Debian's
# packages, set apart so that a compiler for that platform sees nothing else of this machine's.

# shellcheck disable=SC2034
WINDOWS_PACKAGES=(g++-mingw-w64-x86-64-posix dpkg-dev)
# shellcheck disable=SC2034
ARM_PACKAGES=(g++-aarch64-linux-gnu)
CROSS_ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

debian_release() { sed -n 's/^VERSION_CODENAME=//p' /etc/os-release; }

# apt-get for Arm's packages and for sources, with lists of its own: the system's stay as they are.
other_apt() {
  local state=$CROSS_ROOT/build/deps/apt
  local options=(-qq -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state" -o APT::Architecture=arm64
    -o APT::Architectures=arm64 -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
    -o Dir::State::Status=/dev/null -o "APT::Sandbox::User=$(id -un)")
  if [ ! -e "$state/updated" ]; then
    mkdir -p "$state/lists/partial"
    # shellcheck disable=SC2016
    apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) main' 'Component: main' |
      grep -E " $(debian_release)(-security)? " | sort -u | sed 's/.*/deb &\ndeb-src &/' >"$state/sources.list"
    apt-get "${options[@]}" update >&2
    touch "$state/updated"
  fi
  apt-get "${options[@]}" "$@" >&2
}

# unpack_for_arm FOLDER PACKAGE...
unpack_for_arm() {
  local folder=$1 package
  shift
  mkdir -p "$folder/debs"
  (cd "$folder/debs" && other_apt download "$@")
  for package in "$folder"/debs/*.deb; do dpkg-deb -x "$package" "$folder"; done
  rm -r "$folder/debs"
}

# copy_linux_codecs ROOT TRIPLET FOLDER
copy_linux_codecs() {
  mkdir -p "$3/include/openssl"
  cp -p "$1"/usr/include/{,"$2"/}openssl/*.h "$3/include/openssl"
  cp -p "$1/usr/lib/$2"/lib{crypto,archive,deflate,zstd,lz4,lzma,bz2,z,iberty,pugixml,yaml,cadical}.a "$3/lib"
}

# Some mirrors lack the sources of security updates.
get_source() {
  other_apt source "$1" 2>/dev/null && return 0
  echo "The newest source of $1 is not to be had; taking that of $(debian_release)." >&2
  other_apt source "$1/$(debian_release)"
}

build_windows_codecs() {
  local name
  mkdir -p "$1/sources"
  for name in zlib bzip2 lz4 libzstd libdeflate xz-utils libarchive libiberty pugixml libyaml cadical; do
    (cd "$1/sources" && get_source $name)
  done
  cmake -S "$CROSS_ROOT/packaging/windows_codecs" -B "$1/build" -G Ninja --log-level=ERROR \
    --toolchain "$CROSS_ROOT/cmake/windows.cmake" -DSOURCES="$1/sources" \
    -DCMAKE_ARCHIVE_OUTPUT_DIRECTORY="$1/lib" >/dev/null
  cmake --build "$1/build" >"$1/log" || { cat "$1/log" >&2; return 1; }
  rm -r "$1/build"
}

# need_libraries x86_64|aarch64|windows fills build/deps/ with a folder of that name.
need_libraries() {
  local folder=$CROSS_ROOT/build/deps/$1
  [ "$folder/complete" -nt "${BASH_SOURCE[0]}" ] && return 0
  rm -rf "$folder"
  mkdir -p "$folder/include" "$folder/lib"
  cp -pLr /usr/include/{CLI,fmt,nlohmann,libfccp,libiberty,toml++,cadical.hpp,pugi*.hpp,utf8cpp/*} \
    /usr/include/{archive*.h,yaml.h,libdeflate.h,zstd*.h,lz4*.h,lzma,lzma.h,zlib.h,zconf.h} "$folder/include"
  case $1 in
  x86_64) copy_linux_codecs "" x86_64-linux-gnu "$folder" ;;
  aarch64)
    unpack_for_arm "$folder/root" lib{ssl,archive,deflate,zstd,lz4,lzma,bz2,iberty,pugixml,yaml,cadical}-dev zlib1g-dev
    copy_linux_codecs "$folder/root" aarch64-linux-gnu "$folder"
    ;;
  windows) build_windows_codecs "$folder" ;;
  esac
  touch "$folder/complete"
}
