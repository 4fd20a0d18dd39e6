// A block copies a box to shared memory.
#pragma once

#include <gpuprim/algorithm/axes/box.cuh>
#include <gpuprim/core/input.cuh>
#include <gpuprim/tuning/kernels.cuh>

namespace gpuprim::detail {

// For a chunk that may stick out of the array.
GPUPRIM_DEVICE void copy_inner_bytes(unsigned char* to, const unsigned char* array,
                                     std::int64_t from, std::int64_t size) {
  GPUPRIM_NO_UNROLL
  for (int k = 0; k < chunk_bytes; ++k) {
    if (from + k >= 0 && from + k < size) to[k] = array[from + k];
  }
}

// Returns the byte of `shared` at which the box's first element, in[offset], has arrived.
template <class T>
GPUPRIM_DEVICE int copy_box(const span_input<T>& in, std::int64_t offset, const box_lines& lines,
                            box_ends ends, unsigned char* shared) {
  const auto* array = reinterpret_cast<const unsigned char*>(in.data);
  const std::int64_t size = in.size * size_of<T>;
  const std::int64_t origin = offset * size_of<T>;
  const auto shift =
      static_cast<int>(reinterpret_cast<std::uintptr_t>(in.data + offset) % chunk_bytes);
  const int line_length = lines.bytes.side(ends).length;
  const int steps = lines.longest.side(ends).length;
  const int slots = lines.across.length * lines.along.length * lines.others.volume(ends);

  const auto for_each_chunk = [&](const auto& copy) {
    GPUPRIM_NO_UNROLL
    for (int slot = linear_block().rank; slot < slots; slot += block_threads) {
      const int line = lines.across.rounds_in(slot);
      const int other = lines.along.rounds_in(line);
      const int first_chunk = (slot - line * lines.across.length) * chunk_bytes;
      int step = line - other * lines.along.length;
      const box_places<1> start = lines.others.locate<1>(other, 0, ends, shift);
      int to = start.byte[0] + step * lines.longest.pitch;
      std::int64_t from = origin + start.position[0] + step * lines.longest.step;
      GPUPRIM_NO_UNROLL
      for (; step < steps; step += lines.along.length) {
        GPUPRIM_NO_UNROLL
        for (int at = first_chunk - (to & (chunk_bytes - 1)); at < line_length;
             at += lines.across.length * chunk_bytes) {
          copy(shared + (to + at), from + at);
        }
        to += lines.along.length * lines.longest.pitch;
        from += lines.along.length * lines.longest.step;
      }
    }
  };
  if (origin >= chunk_bytes && origin + lines.reach + chunk_bytes <= size) {
    for_each_chunk(
        [&](unsigned char* to, std::int64_t from) { start_copy_to_shared(to, array + from); });
  } else {
    for_each_chunk([&](unsigned char* to, std::int64_t from) {
      if (from >= 0 && from + chunk_bytes <= size) return start_copy_to_shared(to, array + from);
      copy_inner_bytes(to, array, from, size);
    });
  }
  finish_copies_to_shared();
  sync_block();
  return shift;
}

}  // namespace gpuprim::detail
