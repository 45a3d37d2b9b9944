# shellcheck shell=sh
# The set-up that the scripts share on Debian and Ubuntu. Sourced at the top of the tree.

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

# Usage: timed TITLE COMMAND...
timed() (
  title=$1 start=$(date +%s) outcome=passed
  shift
  echo "== $title"
  "$@" || outcome=FAILED
  echo "== $title: $outcome after $(($(date +%s) - start)) s"
  [ "$outcome" != FAILED ]
)

# Installs those of the named packages that are missing.
install_packages() {
  missing=
  for package; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      missing="$missing $package"
  done
  [ -n "$missing" ] || return 0
  echo "Installing with apt-get:$missing"
  # Scripts that run side by side take turns.
  as_root flock /var/lib/apt apt-get -qq update
  # shellcheck disable=SC2086
  as_root flock /var/lib/apt env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq install --no-install-recommends $missing >/dev/null
}

# Usage: install_wheels FOLDER REQUIREMENT...
# Makes FOLDER hold exactly those Python wheels.
install_wheels() {
  folder=$1
  shift
  [ "$(cat "$folder/wheels.txt" 2>/dev/null)" != "$*" ] || return 0
  python3 -m pip --version >/dev/null 2>&1 || install_packages python3-pip ca-certificates
  echo "Installing with pip into $folder: $*"
  rm -rf "$folder"
  PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --only-binary :all: --target "$folder" "$@"
  echo "$*" >"$folder/wheels.txt"
}

has_gpu() { nvidia-smi -L >/dev/null 2>&1; }

# Keeps a CUDA_HOME that has NVRTC 12 or 13. Otherwise points it at NVIDIA's wheels, in .toolkit.
install_toolkit() {
  for library in "${CUDA_HOME:-/nonexistent}"/lib*/libnvrtc.so.1[23]; do
    [ ! -e "$library" ] || return 0
  done
  if nvidia-smi 2>/dev/null | grep -q 'CUDA Version: 12'; then
    install_wheels .toolkit nvidia-cuda-nvrtc-cu12==12.9.86 nvidia-nvjitlink-cu12==12.9.86 \
      nvidia-cuda-runtime-cu12==12.9.79
  else
    install_wheels .toolkit nvidia-cuda-nvrtc==13.0.88 nvidia-nvjitlink==13.0.88 nvidia-cuda-runtime==13.0.96
  fi
  CUDA_HOME=$PWD/.toolkit
  # The wheels of CUDA 12 each have a folder of their own.
  mkdir -p "$CUDA_HOME/lib" "$CUDA_HOME/include"
  ln -sfr "$CUDA_HOME"/nvidia/*/lib/*.so* "$CUDA_HOME/lib"
  ln -sfr "$CUDA_HOME"/nvidia/*/include/*.h "$CUDA_HOME/include"
}

# Leaves build/ ready for make.
configure_build() {
  install_packages gcc g++ libc6-dev make autoconf automake libtool libffi-dev
  mkdir -p build build-aux
  [ -e Makefile.in ] || autoreconf --install
  grep -qxs "CUDA_HOME = ${CUDA_HOME:=$PWD/.toolkit}" build/Makefile ||
    (cd build && ../configure --quiet CUDA_HOME="$CUDA_HOME")
}

make_in_build() { make -C build --silent -j "$(nproc)" "$@"; }
