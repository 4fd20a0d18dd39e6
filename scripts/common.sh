# Shared by the scripts beside it: goes to the repository's root, and picks the preset.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export PATH=$PATH:/usr/local/cuda/bin
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
export CTEST_PARALLEL_LEVEL=${CTEST_PARALLEL_LEVEL:-$(nproc)}

if nvidia-smi -L &>/dev/null; then
  preset=gpu
  emulator_packages=()
else
  preset=emulator
  emulator_packages=(libboost-context-dev)
fi

say_where_kernels_run() {
  if [[ $preset == gpu ]]; then
    echo "Kernels run on $(nvidia-smi --query-gpu=name --format=csv,noheader -i 0)."
  else
    echo "There is no GPU here, so kernels run on the CPU emulator."
  fi
}

# Installs those of the Debian or Ubuntu packages that are missing. If it cannot, CMake will say
# whether it needs them.
install_packages() {
  local package missing=() as_root=()
  for package in "$@"; do
    dpkg -s "$package" 2>/dev/null | grep -q '^Status:.* installed' || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  { "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}" >/dev/null; } ||
    echo "Could not install ${missing[*]}; going on without." >&2
}
