// Writes each kind of output a pack at a time, in step with an input.
#pragma once

#include <gpuprim/core/output.cuh>
#include <gpuprim/tile/tile.cuh>

namespace gpuprim::detail {

// A writer has
//   read                        the input's reader, whose packs have the writer's width
//   element_bytes               bytes of memory behind a result
//   packs_of(in, out, ...)      where the packs of both lie
//   store(out, i, result)       the pack that starts at i, of which result(k) gives each
template <class Input, class Output>
struct writer {
  using read = reader<Input>;
  static constexpr int element_bytes = 0;

  GPUPRIM_DEVICE static packed_range<std::int64_t> packs_of(const Input& in, const Output&,
                                                            int alignment) {
    const auto lead = [&](std::int64_t i) { return read::lead(in, i, alignment); };
    return find_packs<read>(in, std::int64_t{0}, in.size, lead);
  }
  template <class Results>
  GPUPRIM_DEVICE static void store(const Output& out, std::int64_t i, const Results& result) {
    GPUPRIM_UNROLL
    for (int k = 0; k < read::width; ++k) out.put(i + k, result(k));
  }
};

// Stores cannot be shifted as loads can, so memory decides where packs start.
template <class Input, class T>
struct writer<Input, span_output<T>> {
  using read = reader<Input, T>;
  using written = pack<T, read::width>;
  static constexpr int element_bytes = size_of<T>;

  GPUPRIM_DEVICE static packed_range<std::int64_t> packs_of(const Input& in, span_output<T> out,
                                                            int alignment) {
    const auto lead = [&](std::int64_t i) { return written::lead(out.data + i, alignment); };
    const bool aligns = written::always_aligns || written::offset(out.data + lead(0)) == 0;
    if (!aligns) return {0, 0, 0, in.size};
    return find_packs<read>(in, std::int64_t{0}, in.size, lead);
  }
  template <class Results>
  GPUPRIM_DEVICE static void store(span_output<T> out, std::int64_t i, const Results& result) {
    batch<T, read::width> converted;
    GPUPRIM_UNROLL
    for (int k = 0; k < read::width; ++k) converted[k] = convert<T>(result(k));
    written::store(out.data + i, converted);
  }
};

}  // namespace gpuprim::detail
