// What the scans and selections of a flat input share: its tiles, and their launch.
#pragma once

#include <gpuprim/algorithm/common.cuh>
#include <gpuprim/algorithm/scan/plan.cuh>
#include <gpuprim/collective/chain_scan.cuh>
#include <gpuprim/tile/run_copy.cuh>

namespace gpuprim::detail {

// Cuts the elements from `begin` to `end` into tiles, of a run for each thread.
class flat_tiles {
 public:
  // The runs are aligned with the memory of `leader`, an input or output.
  template <class Leader>
  GPUPRIM_DEVICE flat_tiles(const Leader& leader, std::int64_t begin, std::int64_t end, int length)
      : begin_(begin), end_(end), origin_(begin - early_elements(leader, begin)), length_(length) {}

  // Even no elements make one.
  GPUPRIM_DEVICE std::uint32_t count() const {
    const std::int64_t reach = last() - origin_;
    // A division of 64 bits is slow enough for a small call to notice.
    if (reach <= UINT32_MAX) {
      return static_cast<std::uint32_t>(reach) / static_cast<std::uint32_t>(size()) + 1;
    }
    return static_cast<std::uint32_t>(reach / size()) + 1;
  }

  GPUPRIM_DEVICE piece of_block(std::uint32_t tile) const {
    return cut(tile, 0, linear_block().size);
  }
  GPUPRIM_DEVICE piece of_warp(std::uint32_t tile) const {
    return cut(tile, linear_block().rank & -warp_size, warp_size);
  }
  GPUPRIM_DEVICE piece of_thread(std::uint32_t tile) const {
    return cut(tile, linear_block().rank, 1);
  }

  // True for one thread's piece: that with the last element, if there is any.
  GPUPRIM_DEVICE bool is_last(piece mine) const {
    return mine.first <= last() && last() < mine.first + length_;
  }

  template <class Input>
  GPUPRIM_DEVICE void prefetch(const Input& in, std::uint32_t tile) const {
    const piece part = of_warp(tile);
    if (part.from < part.to) {
      source<Input>::prefetch(in, part.first + part.from, part.first + part.to);
    }
  }

  template <class Input>
  GPUPRIM_DEVICE void prefetch_ahead(const Input& in, std::uint32_t tile, int tiles_ahead) const {
    if (tiles_ahead > 0) prefetch(in, tile + static_cast<std::uint32_t>(tiles_ahead));
  }

 private:
  template <class Leader>
  GPUPRIM_DEVICE static int early_elements([[maybe_unused]] const Leader& leader,
                                           [[maybe_unused]] std::int64_t begin) {
    if constexpr (is_memory<Leader> && !is_strided<Leader>) {
      using T = typename Leader::value_type;
      constexpr int fill = elements_to_fill<T>(16);
      constexpr int period = max_of(line_bytes / lowest_bit(size_of<T>), 1);
      return -pack<T, fill>::lead(leader.data + begin, line_bytes) &
             ((size_of<T> == pack<T, fill>::grain ? period : fill) - 1);
    } else {
      return 0;
    }
  }

  GPUPRIM_DEVICE int size() const { return linear_block().size * length_; }
  GPUPRIM_DEVICE std::int64_t last() const { return max_of(end_ - 1, origin_); }

  GPUPRIM_DEVICE piece cut(std::uint32_t tile, int thread, int threads) const {
    const std::int64_t first = origin_ + std::int64_t{tile} * size() + thread * length_;
    const auto place_of = [&](std::int64_t i) {
      return static_cast<int>(clamped(i - first, 0, threads * length_));
    };
    return {first, place_of(begin_), place_of(end_)};
  }

  std::int64_t begin_;
  std::int64_t end_;
  std::int64_t origin_;
  int length_;
};

// This warp's runs of values, and of keys. They lie after the task's storage.
template <class Runs, class Storage>
GPUPRIM_DEVICE Runs value_runs(Storage& storage, const flat_scan_mapping& map) {
  auto* memory = reinterpret_cast<unsigned char*>(&storage + 1);
  return {memory + (linear_block().rank & -warp_size) * map.values.pitch, map.values};
}
template <class Runs, class Storage>
GPUPRIM_DEVICE Runs key_runs(Storage& storage, const flat_scan_mapping& map) {
  auto* memory =
      reinterpret_cast<unsigned char*>(&storage + 1) + linear_block().size * map.values.pitch;
  return {memory + (linear_block().rank & -warp_size) * map.keys.pitch, map.keys};
}

// Whether a call compiles. If not, says what is too large.
template <class... Ts>
constexpr bool fit_in_runs() {
  constexpr bool fit = ((size_of<Ts> <= largest_scanned_bytes) && ...);
  static_assert(fit,
                "gpuprim: scans and selections take elements, states and results of at most 2560 "
                "bytes; split the operator, or work on indices.");
  return fit;
}

}  // namespace gpuprim::detail

GPUPRIM_BEGIN_PER_BUILD(algorithm)

template <class State>
inline constexpr launch_bounds scan_bounds =
    bounds_for(block_threads, max_of(registers_for_state(size_of<State>), scan_registers));

template <class Task, class Plan>
void run_planned(const runtime::call& call, Task task, const Plan& plan) {
  if (plan.tiles > most_tiles) {
    fail(cudaErrorInvalidValue, call.name(), "the input needs over 2^31 tiles; take it in parts");
  }
  if (plan.launch.extra_shared_bytes > device_for<Task>(call).shared_bytes) {
    fail(cudaErrorInvalidValue, call.name(),
         "32 elements or results need %d bytes of shared memory, which this GPU lacks; use smaller "
         "ones",
         plan.launch.extra_shared_bytes);
  }
  task.map = plan.map;
  run(call, task, plan.launch);
}

// Whether a flat_tiles that follows this input or output starts right at element 0.
template <class Leader>
bool starts_tile([[maybe_unused]] const Leader& leader) {
  if constexpr (is_memory<Leader> && !is_strided<Leader>) {
    return reinterpret_cast<std::uintptr_t>(leader.data) % line_bytes == 0;
  } else {
    return true;
  }
}

// For a task that has `traits`, and a `map` to fill in.
template <class Task>
void run_on_tiles(const runtime::call& call, const Task& task, std::int64_t size, bool is_aligned) {
  tuning::for_scan tune = call.tuning().scan;
  if (!call.may_prefetch()) tune.ahead_bytes = 0;
  const std::int64_t reach = max_of(size + (is_aligned ? 0 : most_early_elements), 1);
  run_planned(call, task, plan_flat_scan(reach, Task::traits, device_for<Task>(call), tune));
}

GPUPRIM_END_PER_BUILD
