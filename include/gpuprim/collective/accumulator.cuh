// gpu::accumulator: one thread's share of a reduction.
#pragma once

#include <gpuprim/core/operator.cuh>
#include <gpuprim/core/thread.cuh>
#include <gpuprim/op/sum.cuh>

namespace gpuprim {

// For a thread with several elements, or none. Pass it to warp_reduce, block_reduce or grid_reduce
// in place of a value and an operator.
template <class T, class Op = op::sum>
class accumulator {
 public:
  GPUPRIM_DEVICE accumulator() : accumulator(Op{}) {}
  GPUPRIM_DEVICE explicit accumulator(const Op& op)
      : reducer_(detail::bind_to<T>(op)), state_(reducer_.identity()) {}

  GPUPRIM_DEVICE void add(T x, std::int64_t index) {
    detail::absorb_one(reducer_, state_, x, index);
  }
  // The index is this thread's linear id in the grid.
  GPUPRIM_DEVICE void add(T x) { add(x, detail::thread_in_grid()); }

  // The result over this thread's elements alone.
  GPUPRIM_DEVICE result_t<T, Op> result() const { return reducer_.finish(state_); }

  GPUPRIM_DEVICE const state_t<T, Op>& state() const { return state_; }
  GPUPRIM_DEVICE const detail::bound_t<T, Op>& reducer() const { return reducer_; }

 private:
  detail::bound_t<T, Op> reducer_;
  state_t<T, Op> state_;
};

namespace detail {

// At most 1024 integers of 32 bits. Two warp sums tell their total: one its low word, and one all
// but its lowest bits.
template <class T>
struct few_integers_sum : integer_sum<T> {
  GPUPRIM_DEVICE std::uint64_t merge_warp(std::uint64_t sum) const {
    const std::uint32_t low = warp_add(static_cast<std::uint32_t>(sum));
    const std::uint32_t rough = warp_add(static_cast<std::uint32_t>(sum >> 16U));
    const std::uint64_t below = static_cast<std::uint64_t>(static_cast<std::int32_t>(rough)) << 16U;
    return below + (low - static_cast<std::uint32_t>(below));
  }
};

// A block's single values are so few that their sum needs less: floats pass through a tree too
// shallow to need a wider state.
template <class T, class Op>
using one_each_t =
    std::conditional_t<!std::is_same_v<Op, op::sum>, Op,
                       std::conditional_t<is_float<T>, float_sum<T, total_t<T>>,
                                          std::conditional_t<is_integer<T> && sizeof(T) <= 4,
                                                             few_integers_sum<T>, Op>>>;

template <class T, class Op>
GPUPRIM_DEVICE accumulator<T, one_each_t<T, Op>> one_per_thread(T value,
                                                                [[maybe_unused]] const Op& op) {
  if constexpr (std::is_same_v<one_each_t<T, Op>, Op>) {
    accumulator<T, Op> mine(op);
    mine.add(value, this_block().rank);
    return mine;
  } else {
    return one_per_thread(value, one_each_t<T, Op>{});
  }
}

template <class T>
inline constexpr bool is_accumulator = false;
template <class T, class Op>
inline constexpr bool is_accumulator<accumulator<T, Op>> = true;
template <class T>
using if_value = std::enable_if_t<!is_accumulator<T>, int>;

}  // namespace detail
}  // namespace gpuprim
