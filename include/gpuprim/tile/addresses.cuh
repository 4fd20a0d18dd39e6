// Where the elements of an input or output lie, if it is plain or strided memory.
#pragma once

#include <gpuprim/core/strided.cuh>
#include <gpuprim/tile/packs.cuh>

namespace gpuprim::detail {

template <class Operand>
GPUPRIM_DEVICE auto address_of(const Operand& operand, std::int64_t i) {
  if constexpr (is_strided<Operand>) {
    return operand.inner.data + operand.locate(i).offset;
  } else {
    return operand.data + i;
  }
}

// Of a matrix.
template <class Operand>
GPUPRIM_DEVICE bool is_column_major([[maybe_unused]] const Operand& operand) {
  if constexpr (is_strided<Operand>) {
    return operand.map.count == 2 && operand.map.stride() > operand.map.loop[1].stride;
  } else {
    return false;
  }
}

// Whether every pack from element i on lies together, and at the start of a word.
template <int Width, class Operand>
GPUPRIM_DEVICE bool has_aligned_packs(const Operand& operand, std::int64_t i) {
  using packs = pack<typename Operand::value_type, Width>;
  if constexpr (is_strided<Operand>) {
    const std::int64_t run = operand.locate(0).length;
    const bool runs_are_packs = (run - i) % Width == 0 && operand.map.keeps_multiples_of(Width);
    if (operand.map.stride() != 1 || (run < operand.size && !runs_are_packs)) return false;
  }
  return packs::offset(address_of(operand, 0) + i) == 0;
}

}  // namespace gpuprim::detail
