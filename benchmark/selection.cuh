// Rows that select elements, or reduce runs of keys.
#pragma once

#include <gpuprim/by_key.cuh>
#include <gpuprim/select.cuh>

#include "chain.cuh"
#include "scans.cuh"

namespace bench {

// The count follows the results.
inline std::int64_t* count_after(window at, std::size_t bytes) {
  return reinterpret_cast<std::int64_t*>(at.out_bytes + gpu::detail::round_up(bytes, 8));
}

struct kept_chain {
  std::int64_t count = 0;
  affine hash{1, 0};

  __host__ __device__ void append(const kept_chain& later) {
    count += later.count;
    hash = compose{}(hash, later.hash);
  }
};

struct add_if_below {
  const float* xs;
  is_less passes;

  __device__ void operator()(kept_chain& kept, std::int64_t place, std::int64_t) const {
    if (passes(xs[place])) {
      kept.append({1, hash_step{}(gpu::detail::from_bytes_of<std::int32_t>(xs[place]))});
    }
  }
};

inline row copy_if_row(std::size_t size, int percent) {
  const is_less passes = is_less::for_percent(percent);
  row work;
  work.bytes_read = size * sizeof(float);
  work.bytes_written = work.bytes_read / 100 * static_cast<std::size_t>(percent);
  const std::size_t room = std::min(size, work.bytes_written / sizeof(float) * 101 / 100 + 100);
  work.ours = [=, on = stream()](window at) {
    gpu::copy_if(gpu::span<const float>(at.in<float>(), size),
                 gpu::span<float>(at.out<float>(), room), count_after(at, room * sizeof(float)),
                 passes, on);
  };
  work.is_right = [=](window at) {
    const std::int64_t count = fetch(count_after(at, room * sizeof(float)));
    const auto expected =
        facts_about<kept_chain>({0, signed_size(size)}, add_if_below{at.in<float>(), passes});
    const auto got = facts_about<kept_chain>({0, count}, add_if_below{at.out<float>(), passes});
    return count == expected.count && got.count == count && got.hash.shift == expected.hash.shift;
  };
  return work;
}

inline void add_copy_if_peers(row& work, std::size_t size, int percent, double target) {
  add_cccl_peers(work, "CUB", algorithm::copy_if, element::f32, target,
                 [=](const cccl_run& run, window at) {
                   run({at.in_bytes, at.out_bytes, signed_size(size), nullptr, percent});
                 });
}

// The keys do not rotate, so small ones stay in L2, for the peer too.
template <class Op>
row by_key_row(Op which, segmentation cut, double target) {
  using result = gpu::result_t<float, Op>;
  const auto offsets = std::make_shared<std::vector<int>>(cut.offsets());
  offsets->erase(std::unique(offsets->begin(), offsets->end()), offsets->end());
  const auto keys = keys_of(*offsets);
  const std::size_t size = cut.size;
  const std::size_t runs = offsets->size() - 1;
  row work;
  work.bytes_read = size * sizeof(float);
  work.other_bytes = size * sizeof(int);
  const std::size_t bytes = work.bytes_written = runs * (sizeof(result) + sizeof(int));
  work.ours = [=, on = stream()](window at) {
    result* results = at.out<result>();
    gpu::reduce_by_key(gpu::span<const float>(at.in<float>(), size), *keys,
                       gpu::span<int>(reinterpret_cast<int*>(results + runs), runs),
                       gpu::span<result>(results, runs), count_after(at, bytes), which, on);
  };
  work.is_right = [=](window at) {
    const auto run = [&](std::int64_t s) {
      return elements{offsets->data()[s], offsets->data()[s + 1] - offsets->data()[s]};
    };
    return fetch(count_after(at, bytes)) == signed_size(runs) &&
           pass_samples(same_as<Op>{}, at.in<float>(), run, at.out<result>(), runs);
  };
  if constexpr (std::is_same_v<Op, op::sum>) {
    add_cccl_peers(
        work, "CUB", algorithm::sums_by_key, element::f32, target,
        [=](const cccl_run& run, window at) {
          run({at.in_bytes, at.out_bytes, signed_size(size), keys->data(), signed_size(runs)});
        });
  }
  return work;
}

}  // namespace bench
