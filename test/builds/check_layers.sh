#!/usr/bin/env bash
# Each layer includes and names only those before it, no header passes 400 lines, and nothing
# includes CUB or Thrust or holds a non-coherent load.
cd "$(dirname "$0")/../../include/gpuprim" || exit
code() { grep -rnE "^[^/]*($1)" "${@:2}"; } # outside comments
below_runtime=(platform core op tuning collective tile)
faults=$(
  allowed=
  for layer in "${below_runtime[@]}" runtime algorithm; do
    allowed+="${allowed:+|}$layer"
    grep -rn '#include <gpuprim/' $layer | grep -vE "<gpuprim/($allowed)/"
  done

  # A namespace is opened only by its layer, and named only from there on.
  opens() { echo "namespace $1\b|BEGIN_PER_BUILD\($1\)"; }
  code "$(opens runtime)" . --exclude-dir=runtime
  code "$(opens algorithm)" . --exclude-dir=algorithm
  code '\bruntime::' "${below_runtime[@]}"
  code '\balgorithm::' "${below_runtime[@]}" runtime
  code "$(opens entry)|\bentry::" "${below_runtime[@]}" runtime algorithm

  # Planners are pure, and what every task needs is written once.
  grep -rnE '#include <gpuprim/(collective|tile|runtime|algorithm/common)' algorithm --include='*plan.cuh' --include=layout.cuh
  code '__global__|wait_for_previous_kernel|let_next_kernel_start' . --exclude-dir=platform --exclude=task.cuh
  code '\bfence\(|atomic_add_acq_rel|receipts' algorithm tile ./*.cuh

  grep -rnE '#include <(cub|thrust)/' .
  code '__ldg|__restrict__|global\.nc' .
  grep -rnE '\basm\b|__CUDA_ARCH__|__shared__' --exclude-dir=platform .
  find . -name '*.cuh' -exec awk 'FNR == 401 { print FILENAME " passes 400 lines" }' {} +
)
echo "${faults:-The layers are in order.}"
[[ -z $faults ]]
