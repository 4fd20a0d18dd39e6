// Writes each kind of output a pack at a time, in step with an input.
#pragma once

#include <gpuprim/tile/addresses.cuh>
#include <gpuprim/tile/tile.cuh>

namespace gpuprim::detail {

// A destination has
//   element_bytes        of memory behind a result
//   prepared<N>(result)  result(0) ... result(N - 1), ready to be stored
//   store(out, i, ...)   such a pack, or an aligned part of one, from i on
template <class Output, bool = is_memory<Output>>
struct destination {
  template <class Input>
  using reader_for = reader<Input>;
  static constexpr int element_bytes = 0;

  template <int N, class Results>
  GPUPRIM_DEVICE static auto prepared(const Results& result) {
    return batch_of<bare_t<decltype(result(0))>, N>(result);
  }
  template <class Result, int N>
  GPUPRIM_DEVICE static void store(const Output& out, std::int64_t i, const batch<Result, N>& xs) {
    GPUPRIM_UNROLL
    for (int k = 0; k < N; ++k) out.put(i + k, xs[k]);
  }
};

template <class Output>
struct destination<Output, true> {
  using T = typename Output::value_type;
  template <class Input>
  using reader_for = reader<Input, T>;
  static constexpr int element_bytes = size_of<T>;

  template <int N, class Results>
  GPUPRIM_DEVICE static batch<T, N> prepared(const Results& result) {
    return converted_batch<T, N>(result);
  }
  template <int N>
  GPUPRIM_DEVICE static void store(const Output& out, std::int64_t i, const batch<T, N>& xs) {
    pack<T, N>::store(address_of(out, i), xs);
  }
};

template <class Input, class Output>
struct writer {
  using to = destination<Output>;
  using read = typename to::template reader_for<Input>;  // whose packs have the writer's width

  // Whether the output takes packs at all.
  GPUPRIM_DEVICE static bool stores_packs([[maybe_unused]] const Output& out) {
    if constexpr (is_memory<Output>) {
      using written = pack<typename Output::value_type, read::width>;
      if (written::always_aligns && !is_strided<Output>) return true;
      return has_aligned_packs<read::width>(out, lead(out, 0, 0));
    } else {
      return true;
    }
  }

  // Where the packs of both lie. Stores cannot be shifted as loads can, so memory decides.
  GPUPRIM_DEVICE static packed_range<std::int64_t> packs_of(const Input& in,
                                                            [[maybe_unused]] const Output& out,
                                                            int alignment) {
    if constexpr (is_memory<Output>) {
      if (!stores_packs(out)) return {0, 0, 0, in.size};
      return find_packs<read>(in, std::int64_t{0}, in.size,
                              [&](std::int64_t i) { return lead(out, i, alignment); });
    } else {
      return packs_to_read(in, alignment);
    }
  }
  GPUPRIM_DEVICE static packed_range<std::int64_t> packs_to_read(const Input& in, int alignment) {
    return find_packs<read>(in, std::int64_t{0}, in.size,
                            [&](std::int64_t i) { return read::lead(in, i, alignment); });
  }

  GPUPRIM_DEVICE static int lead(const Output& out, std::int64_t i, int alignment) {
    return pack<typename Output::value_type, read::width>::lead(address_of(out, 0) + i, alignment);
  }

  // The pack that starts at i, of which result(k) gives each.
  template <class Results>
  GPUPRIM_DEVICE static void store(const Output& out, std::int64_t i, const Results& result) {
    to::store(out, i, to::template prepared<read::width>(result));
  }
};

}  // namespace gpuprim::detail
