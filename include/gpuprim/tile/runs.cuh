// Runs of neighbouring elements in shared memory, one for each thread of a team. Results take the
// elements' place. So a scan can hold several times more than its registers, while it waits.
#pragma once

#include <gpuprim/tile/packs.cuh>
#include <gpuprim/tuning/runs_plan.cuh>

namespace gpuprim::detail {

// Some elements of an input: those from first + from up to first + to.
struct piece {
  std::int64_t first;
  int from;
  int to;
};

// N values at a multiple of their size from an aligned address.
template <class T, int N, int Bytes = N * size_of<T>, int Word = min_of(lowest_bit(Bytes), 16)>
using aligned_words = batch<word_of_size<Word>, Bytes / Word>;

template <class T, int N>
GPUPRIM_DEVICE batch<T, N> read_shared(const unsigned char* place) {
  const aligned_words<T, N> words = *reinterpret_cast<const aligned_words<T, N>*>(place);
  keep_memory_order();
  return from_bytes_of<batch<T, N>>(words);
}
template <class T, int N>
GPUPRIM_DEVICE void write_shared(unsigned char* place, const batch<T, N>& xs) {
  *reinterpret_cast<aligned_words<T, N>*>(place) = from_bytes_of<aligned_words<T, N>>(xs);
}

// One thread's run, whose length is a multiple of `Step`.
template <class T, class Result, int Step>
struct held_run {
  unsigned char* results;
  const unsigned char* elements;

  template <int N>
  GPUPRIM_DEVICE batch<T, N> load(int k) const {
    return read_shared<T, N>(elements + k * size_of<T>);
  }
  template <int N>
  GPUPRIM_DEVICE void store(int k, const batch<Result, N>& xs) const {
    write_shared(results + k * size_of<Result>, xs);
  }
  GPUPRIM_DEVICE void store(int k, const Result& x) const {
    store(k, batch_of<Result, 1>([&](int) { return x; }));
  }
  GPUPRIM_DEVICE Result result(int k) const {
    return read_shared<Result, 1>(results + k * size_of<Result>)[0];
  }

  // Calls visit(a batch, its place), in order: for whole steps, and for single elements around
  // them.
  template <class Visit>
  GPUPRIM_DEVICE void for_each_step(int from, int to, const Visit& visit) const {
    GPUPRIM_NO_UNROLL
    for (int k = from; k < to;) {
      if constexpr (Step > 1) {
        const int step = (k + Step - 1) & -Step;
        GPUPRIM_NO_UNROLL
        for (const int end = step + Step <= to ? step : to; k < end; ++k) visit(load<1>(k), k);
      }
      GPUPRIM_NO_UNROLL
      for (; k + Step <= to; k += Step) visit(load<Step>(k), k);
    }
  }
};

template <class T, int N>
GPUPRIM_HOST_DEVICE constexpr int length_of_batch(const batch<T, N>*) {
  return N;
}
template <class Batch>
inline constexpr int batch_length = length_of_batch(static_cast<const bare_t<Batch>*>(nullptr));

// The runs of a team. Elements count through all of them.
template <class T, class Result, int Step>
struct held_runs {
  unsigned char* memory;
  const run_layout& layout;

  GPUPRIM_DEVICE held_run<T, Result, Step> run(int rank) const {
    unsigned char* row = memory + rank * layout.pitch;
    return {row, row + layout.elements.offset};
  }

  // Where a byte of the elements, or of the results, lies.
  GPUPRIM_DEVICE unsigned char* element_byte(int byte) const {
    return place(layout.elements, byte) + layout.elements.offset;
  }
  GPUPRIM_DEVICE unsigned char* result_byte(int byte) const { return place(layout.results, byte); }

  template <int N>
  GPUPRIM_DEVICE void hold(int i, const batch<T, N>& xs) const {
    write_shared(element_byte(i * size_of<T>), xs);
  }
  GPUPRIM_DEVICE Result result(int i) const {
    return read_shared<Result, 1>(result_byte(i * size_of<Result>))[0];
  }

 private:
  GPUPRIM_DEVICE unsigned char* place(const run_layout::side& side, int byte) const {
    return memory + (byte + side.bytes.rounds_in(byte) * (layout.pitch - side.bytes.length));
  }
};

}  // namespace gpuprim::detail
