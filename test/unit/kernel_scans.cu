// warp_scan and block_scan, in blocks of any shape.
#include <gpuprim/block.cuh>
#include <gpuprim/runtime/call.cuh>

#include "support/scans.cuh"

using namespace test;

namespace {

// A state that passes between warps in pieces.
struct wide_print : ordered_print {
  struct state : print {
    std::uint64_t padding[16];
  };

  __device__ state identity() const { return {ordered_print::identity(), {}}; }
  __device__ state merge(const state& left, const state& right) const {
    return {ordered_print::merge(left, right), {}};
  }
};

// A width of 0 stands for the block. Calls of every kind follow one another at once.
template <int Width, class Op>
__global__ void scan_kernel(const std::uint32_t* xs,
                            gpu::scanned<gpu::result_t<std::uint32_t, Op>>* out) {
  const int rank = gpu::detail::this_block().rank;
  if constexpr (Width > 0) {
    out[rank] = gpu::warp_scan<Width>(xs[rank], Op{});
  } else {
    const std::uint64_t threads = gpu::block_reduce(1U);
    const auto first = gpu::block_scan(xs[rank], Op{});
    const float before = gpu::block_scan(1.0F).exclusive;
    if (gpu::block_reduce(before == static_cast<float>(rank) ? 1U : 0U) == threads) {
      out[rank] = first;
    }
  }
}

template <int Width, class Op, class ResultOf>
void check_scans(rng& random, const ResultOf& result_of) {
  for (const dim3 block :
       {dim3(1), dim3(20), dim3(32), dim3(45), dim3(16, 16), dim3(5, 7, 9), dim3(1024)}) {
    const std::size_t size = std::size_t{block.x} * block.y * block.z;
    if (size > 256 && sizeof(gpu::state_t<std::uint32_t, Op>) > 64) continue;  // too many registers
    const auto xs = random_values<std::uint32_t>(random, size);
    host_array<gpu::scanned<gpu::result_t<std::uint32_t, Op>>> expected(size);
    const std::size_t group = Width > 0 ? Width : size;
    for (std::size_t first = 0; first < size; first += group) {
      const auto members = xs.view(first, std::min(group, size - first));
      const auto total = result_of(ordered_print{}.of(members, static_cast<std::int64_t>(first)));
      print state = ordered_print{}.identity();
      for (std::size_t i = first; i < first + members.size(); ++i) {
        const print before = state;
        ordered_print{}.absorb(state, xs[i], static_cast<std::int64_t>(i));
        expected[i] = {result_of(before), result_of(state), total};
      }
    }
    const on_device<std::uint32_t> in(xs);
    CAPTURE(size, Width);
    CHECK(writes_exactly(expected, 0, [&](auto out) {
      gpu::launch(scan_kernel<Width, Op>, 1, block, {}, in.data(), out.data());
    }));
  }
}

}  // namespace

TEST_CASE("warp_scan gives each lane its group's prefixes and total", "[kernel_scans]") {
  rng random(182);
  check_scans<1, short_print>(random, low_halves);
  check_scans<8, short_print>(random, low_halves);
  check_scans<32, ordered_print>(random, whole_print);
}

TEST_CASE("block_scan gives each thread its block's prefixes and total", "[kernel_scans]") {
  rng random(183);
  check_scans<0, short_print>(random, low_halves);
  check_scans<0, ordered_print>(random, whole_print);
  check_scans<0, wide_print>(random, whole_print);
}
