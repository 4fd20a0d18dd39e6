// Reduces many jobs with a reducer's estimate. Each block then redoes the few whose results were
// uncertain, with the reducer itself.
#pragma once

#include <gpuprim/collective/block.cuh>
#include <gpuprim/core/counted.cuh>
#include <gpuprim/core/estimate.cuh>

namespace gpuprim::detail {

// Passes certain results on to `out`. Jobs::operator[](i) gives the elements of result i, with
// `size` and at(k).
template <class Jobs, class R, class Output>
struct checked_output {
  static constexpr bool coherent_loads =
      has_coherent_loads<Jobs> && has_coherent_loads<R> && has_coherent_loads<Output>;
  using state_type = identity_t<R>;
  using estimate = finish_t<estimate_t<R>>;

  struct doubt {
    std::int64_t job;
    estimate first;
  };
  struct doubts {
    static constexpr int capacity = max_of(doubt_bytes / size_of<doubt>, 1);
    std::uint32_t count;
    batch<doubt, capacity> list;
    block_storage<state_type> states;
  };

  std::int64_t size;
  Output out;
  Jobs jobs;
  R reducer;

  GPUPRIM_DEVICE void open() const {
    if (linear_block().rank == 0) static_shared_memory<doubts>().count = 0;
    sync_block();
  }

  GPUPRIM_DEVICE void put(std::int64_t i, const estimate& first) const {
    if (verdict<estimate>::is_certain(first)) return out.put(i, verdict<estimate>::accepted(first));
    auto& noted = static_shared_memory<doubts>();
    const std::uint32_t place = atomic_add(&noted.count, 1U);
    if (place < doubts::capacity) {
      noted.list[static_cast<int>(place)] = {i, first};
    } else {
      put_mended({i, first}, absorbed<1>(i, {0, 1}));
    }
  }

  // A thread redoes a job alone unless merging the block's states would be quicker.
  GPUPRIM_DEVICE void close() const {
    const team block = linear_block();
    auto& noted = static_shared_memory<doubts>();
    sync_block();
    const auto count = static_cast<int>(min_of(noted.count, doubts::capacity));
    GPUPRIM_NO_UNROLL
    for (int k = 0; k < count; ++k) {
      const doubt& next = noted.list[k];
      if (!is_long(next.job)) continue;
      const state_type all =
          block_merge(reducer, absorbed<redo_batch>(next.job, block), block, noted.states);
      if (block.rank == 0) put_mended(next, all);
      sync_block();
    }
    GPUPRIM_NO_UNROLL
    for (int k = block.rank; k < count; k += block.size) {
      const doubt& next = noted.list[k];
      if (!is_long(next.job)) put_mended(next, absorbed<redo_batch>(next.job, {0, 1}));
    }
  }

 private:
  using element = typename Jobs::value_type;
  static constexpr int redo_batch = power_of_two_below(min_of(batch_bytes / size_of<element>, 8));

  GPUPRIM_DEVICE bool is_long(std::int64_t job) const {
    return jobs[job].size > 4 * size_of<state_type>;
  }

  // This thread's share of a job, N elements at a time.
  template <int N>
  GPUPRIM_DEVICE state_type absorbed(std::int64_t job, team threads) const {
    const auto elements = jobs[job];
    state_type state = reducer.identity();
    std::int64_t next = threads.rank;
    GPUPRIM_NO_UNROLL
    for (; N > 1 && next + (N - 1) * threads.size < elements.size; next += N * threads.size) {
      const auto index_of = [&](int k) { return next + k * threads.size; };
      const auto load = [&](int k) { return elements.at(index_of(k)); };
      absorb_many(reducer, state, batch_of<element, N>(load), index_of);
    }
    GPUPRIM_NO_UNROLL
    for (; next < elements.size; next += threads.size) {
      absorb_one(reducer, state, elements.at(next), next);
    }
    return state;
  }

  GPUPRIM_DEVICE void put_mended(const doubt& noted, const state_type& state) const {
    out.put(noted.job, verdict<estimate>::mended(noted.first, reducer.finish(state)));
  }
};

template <class Input>
struct one_job {
  using value_type = typename Input::value_type;
  static constexpr bool coherent_loads = has_coherent_loads<Input>;

  Input in;

  GPUPRIM_DEVICE sliced_t<Input> operator[](std::int64_t) const { return settled(in); }
};

// Calls reduce(a reducer, an output) so that `out` gets the results of `reducer`.
template <class R, class Output, class MakeJobs, class Reduce>
void reduce_by_estimate(const R& reducer, const Output& out,
                        [[maybe_unused]] const MakeJobs& make_jobs, const Reduce& reduce) {
  if constexpr (std::is_same_v<estimate_t<R>, R>) {
    reduce(reducer, out);
  } else {
    using checked = checked_output<decltype(make_jobs()), R, Output>;
    reduce(estimate_of(reducer), checked{out.size, out, make_jobs(), reducer});
  }
}

}  // namespace gpuprim::detail
