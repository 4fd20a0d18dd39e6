// What the tests of scans and selections share.
#pragma once

#include <gpuprim/runtime/context.cuh>
#include <gpuprim/runtime/workspace.cuh>

#include "reference.cuh"

namespace test {

// While it lives, tiles and eras are so small that short inputs go round the chain's scratch.
class small_tiles {
 public:
  explicit small_tiles(rng& random) : usual_(table()) {
    if (random() % 4 == 0) return;
    table().threads = 32 << pick(random, 0, 2);
    table().run_bytes = static_cast<int>(pick(random, 1, 192));
    table().lone_steps = 1;
    table().least_era_depth = 1;
    table().era_tiles = 1 << pick(random, 0, 6);
    table().strip_columns = 1 << pick(random, 0, 5);
  }
  small_tiles(const small_tiles&) = delete;
  small_tiles& operator=(const small_tiles&) = delete;
  ~small_tiles() { table() = usual_; }

 private:
  static gpu::detail::tuning::for_scan& table() {
    return gpu::runtime::context::current("test").tuning.scan;
  }

  gpu::detail::tuning::for_scan usual_;
};

inline int scan_trials(int on_emulator) { return quick ? on_emulator : 8 * on_emulator; }

inline std::size_t scan_size(rng& random) {
  return random() % 3 == 0 ? pick_size(random, 3000) : pick(random, 0, quick ? 12000 : 400000);
}

// Even, uneven, mostly empty, or with a great many empty ones in one place.
inline std::vector<std::size_t> lengths_within(rng& random, std::size_t size) {
  const std::size_t usual = 1 + pick_size(random, size + 2);
  const std::size_t kind = random() % 4;
  std::vector<std::size_t> lengths;
  for (std::size_t length = 0, left = size; length <= left;) {
    lengths.push_back(length);
    left -= length;
    if (kind == 3 && random() % (size / usual + 1) == 0) lengths.resize(lengths.size() + 70000);
    length = kind == 0   ? usual
             : kind == 1 ? pick(random, 0, 2 * usual)
                         : pick_size(random, 2 * usual + 2);
  }
  return lengths;
}

// What short_print gives.
inline affine low_halves(print whole) {
  return {static_cast<std::uint32_t>(whole.power), static_cast<std::uint32_t>(whole.hash)};
}

// The plain loop: sets the ordered_print before or through each of the elements first, first +
// stride, ..., as `result_of` gives it.
template <class T, class Result, class ResultOf>
void scan_on_host(const host_array<T>& xs, std::size_t first, std::size_t length,
                  std::size_t stride, bool inclusive, host_array<Result>& out,
                  const ResultOf& result_of) {
  print state = ordered_print{}.identity();
  for (std::size_t k = 0, i = first; k < length; ++k, i += stride) {
    const print before = state;
    ordered_print{}.absorb(state, xs[i], static_cast<std::int64_t>(k));
    out[i] = result_of(inclusive ? state : before);
  }
}

inline print whole_print(print state) { return state; }

template <class T>
T guard_value() {
  T value;
  std::memset(static_cast<void*>(&value), 0xee, sizeof(T));
  return value;
}

inline bool has_zero_counters(const gpu::workspace& workspace) {
  const gpu::workspace_ref memory = workspace;
  return same_elements(to_host(gpu::span<unsigned char>(memory.memory, memory.counter_bytes())),
                       host_array<unsigned char>(memory.counter_bytes()));
}

}  // namespace test
