// A thread goes through its run twice: for its total, and once it has its prefix, for its results.
#pragma once

#include <gpuprim/core/operator.cuh>
#include <gpuprim/tile/runs.cuh>
#include <gpuprim/tile/writer.cuh>

namespace gpuprim::detail {

enum class scan_kind { inclusive, exclusive };

// Where in a run segments start.
struct run_heads {
  std::uint64_t mask;
  std::int64_t origin;  // before the first head, element k has the index origin + k

  // A run that is too long for the mask has no heads.
  GPUPRIM_DEVICE std::uint32_t from(int k) const {
    return static_cast<std::uint32_t>(mask >> (k & (longest_marked_run - 1)));
  }
  GPUPRIM_DEVICE int count() const { return count_ones(low()) + count_ones(high()); }
  // If there is any.
  GPUPRIM_DEVICE int last() const {
    return high() != 0 ? 63 - leading_zeros(high()) : 31 - leading_zeros(low());
  }

 private:
  GPUPRIM_DEVICE std::uint32_t low() const { return static_cast<std::uint32_t>(mask); }
  GPUPRIM_DEVICE std::uint32_t high() const { return static_cast<std::uint32_t>(mask >> 32U); }
};

// Merges stretches of segments: the state is that of the elements since the last head.
template <class R>
struct restarting {
  struct state {
    identity_t<R> open;
    std::int64_t heads;
  };

  const R& inner;

  GPUPRIM_DEVICE state identity() const { return {inner.identity(), 0}; }
  GPUPRIM_DEVICE state merge(const state& left, const state& right) const {
    if (right.heads != 0) return {right.open, left.heads + right.heads};
    return {inner.merge(left.open, right.open), left.heads};
  }
};

// The state of the elements since the run's last head, or of all.
template <class R, class Run>
GPUPRIM_DEVICE identity_t<R> absorb_run(const R& reducer, const Run& run, piece mine,
                                        run_heads heads) {
  const int from = heads.mask != 0 ? heads.last() : mine.from;
  const std::int64_t origin = heads.mask != 0 ? -from : heads.origin;
  identity_t<R> state = reducer.identity();
  run.for_each_step(from, mine.to, [&](const auto& xs, int first) {
    absorb_many(reducer, state, xs, [&](int k) { return origin + (first + k); });
  });
  return state;
}

// Absorbs an element, and returns its result.
template <scan_kind Kind, class R, class T>
GPUPRIM_DEVICE finish_t<R> scan_one(const R& reducer, identity_t<R>& state, const T& x,
                                    std::int64_t index) {
  const identity_t<R> before = state;
  absorb_one(reducer, state, x, index);
  return reducer.finish(Kind == scan_kind::inclusive ? state : before);
}

// Replaces each element by its result for `Output`. The state goes from before the run to after it.
template <scan_kind Kind, class Output, class R, class T, class Stored, int Step>
GPUPRIM_DEVICE void scan_run(const R& reducer, identity_t<R>& state,
                             const held_run<T, Stored, Step>& run, piece mine, run_heads heads) {
  run.for_each_step(mine.from, mine.to, [&](const auto& xs, int first) {
    const auto mask = heads.from(first);
    const auto result = [&](int k) {
      if ((mask >> k & 1U) != 0) {
        state = reducer.identity();
        heads.origin = -(first + k);
      }
      return scan_one<Kind>(reducer, state, xs[k], heads.origin + (first + k));
    };
    constexpr int length = batch_length<decltype(xs)>;
    constexpr int group = min_of(elements_to_fill<Stored>(16), length);
    GPUPRIM_UNROLL
    for (int done = 0; done < length; done += group) {
      run.store(first + done, destination<Output>::template prepared<group>(
                                  [&](int k) { return result(done + k); }));
    }
  });
}

}  // namespace gpuprim::detail
