#!/usr/bin/env bash
# Each layer includes only those before it, no header passes 400 lines, and nothing includes CUB or
# Thrust or holds a non-coherent load. Only the platform layer holds PTX.
cd "$(dirname "$0")/../../include/gpuprim" || exit
faults=$(
  allowed=
  for layer in platform core op runtime collective engine; do
    allowed+="${allowed:+|}$layer"
    grep -rn '#include <gpuprim/' $layer | grep -vE "<gpuprim/($allowed)/"
  done
  grep -rnE '#include <(cub|thrust)/|^[^/]*(__ldg|__restrict__|global\.nc)' .
  grep -rnE '\basm\b|__CUDA_ARCH__|__shared__' --exclude-dir=platform .
  find . -name '*.cuh' -exec awk 'FNR == 401 { print FILENAME " passes 400 lines" }' {} +
)
echo "${faults:-The layers are in order.}"
[[ -z $faults ]]
