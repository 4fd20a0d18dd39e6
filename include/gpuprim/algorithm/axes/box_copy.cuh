// A block copies a box to shared memory.
#pragma once

#include <gpuprim/algorithm/axes/box.cuh>
#include <gpuprim/core/input.cuh>
#include <gpuprim/tuning/kernels.cuh>

namespace gpuprim::detail {

// A span's elements are copied as they lie. Any other input stands for an array of cells, which
// starts a chunk, and has a whole number of them to each.
template <class Input, class T = typename Input::value_type>
inline constexpr int cell_bytes = is_span<Input> ? size_of<T> : power_of_two_above(size_of<T>);
template <class Input, class T = typename Input::value_type>
inline constexpr bool fits_boxes =
    cell_bytes<Input> <= (is_span<Input> ? batch_bytes : chunk_bytes) && alignof(T) <= chunk_bytes;

// How many bytes into a chunk element i starts.
template <class Input>
GPUPRIM_HOST_DEVICE int place_in_chunk([[maybe_unused]] const Input& in, std::int64_t i) {
  if constexpr (is_span<Input>) {
    return static_cast<int>(reinterpret_cast<std::uintptr_t>(in.data + i) % chunk_bytes);
  } else {
    return static_cast<int>(i * cell_bytes<Input> & (chunk_bytes - 1));
  }
}

// Copies the chunk that starts at byte `from`. Unless it is inside the array, it may stick out.
template <bool IsInside, class Input>
GPUPRIM_DEVICE void copy_chunk(const Input& in, std::int64_t from, unsigned char* to) {
  if constexpr (is_span<Input>) {
    const auto* array = reinterpret_cast<const unsigned char*>(in.data);
    const std::int64_t size = in.size * cell_bytes<Input>;
    if (IsInside || (from >= 0 && from + chunk_bytes <= size)) {
      start_copy_to_shared(to, array + from);
    } else {
      GPUPRIM_NO_UNROLL
      for (int k = 0; k < chunk_bytes; ++k) {
        if (from + k >= 0 && from + k < size) to[k] = array[from + k];
      }
    }
  } else {
    using cell = word_of_size<cell_bytes<Input>>;
    const std::int64_t first = from / cell_bytes<Input>;
    const auto cell_at = [&](int k) {
      return from_bytes_of<cell>(in.at(IsInside ? first + k : min_of(first + k, in.size - 1)));
    };
    *reinterpret_cast<uint4*>(to) =
        from_bytes_of<uint4>(batch_of<cell, chunk_bytes / cell_bytes<Input>>(cell_at));
  }
}

// Returns the byte of `shared` at which the box's first element, in[offset], has arrived.
template <class Input>
GPUPRIM_DEVICE int copy_box(const Input& in, std::int64_t offset, const box_lines& lines,
                            box_ends ends, unsigned char* shared) {
  const std::int64_t size = in.size * cell_bytes<Input>;
  const std::int64_t origin = offset * cell_bytes<Input>;
  const int shift = place_in_chunk(in, offset);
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
    for_each_chunk([&](unsigned char* to, std::int64_t from) { copy_chunk<true>(in, from, to); });
  } else {
    for_each_chunk([&](unsigned char* to, std::int64_t from) { copy_chunk<false>(in, from, to); });
  }
  finish_copies_to_shared();
  sync_block();
  return shift;
}

}  // namespace gpuprim::detail
