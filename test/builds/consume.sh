#!/usr/bin/env bash
# Builds the consumer project outside the checkout, and runs it if there is a GPU.
# Usage: consume.sh git|archive NVCC ARCHITECTURES
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$root/test/builds/consumer" .
cp "$root/examples/01_first_sum.cu" consumer/first_sum.cu

if [[ $1 == git ]]; then
  mkdir origin
  cp -r "$root"/{CMakeLists.txt,LICENSE,cmake,include} origin
  git -C origin init -q -b main
  git -C origin add .
  git -C origin -c user.name=test -c user.email=test@example.invalid commit -qm snapshot
  source=-DGPUPRIM_GIT_URL=file://$work/origin
else
  cmake -S "$root" --preset package -B package
  cpack --config package/CPackConfig.cmake
  tar xf gpuprim-*.tar.gz
  source=-DCMAKE_PREFIX_PATH=$(echo "$work"/gpuprim-*/)
fi
cmake -S consumer -B build "$source" -DCMAKE_CUDA_COMPILER="$2" -DCMAKE_CUDA_ARCHITECTURES="$3"
cmake --build build
if nvidia-smi -L &>/dev/null; then build/first_sum; else echo "Built; there is no GPU to run it."; fi
