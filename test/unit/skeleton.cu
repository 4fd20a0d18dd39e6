// An algorithm composed from the skeleton alone.
#include <gpuprim/algorithm/common.cuh>
#include <gpuprim/tile/writer.cuh>

#include "support/data.cuh"

GPUPRIM_BEGIN_PER_BUILD(algorithm)

// Reverses an input in more shared memory than a kernel gets unasked.
template <class Input, class Output>
struct reversal_task : task_base {
  static constexpr int size = 15000;
  static constexpr launch_bounds bounds = bounds_for(block_threads, usual_registers);
  using storage = batch<int, size>;

  Input in;
  Output out;

  GPUPRIM_DEVICE void operator()(const task_context<storage>& context) const {
    for (int i = linear_block().rank; i < size; i += block_threads) context.storage[i] = in.at(i);
    sync_block();
    for (int i = linear_block().rank; i < size; i += block_threads) {
      out.put(i, context.storage[size - 1 - i]);
    }
  }
};

GPUPRIM_END_PER_BUILD

using namespace test;
namespace detail = gpu::detail;

TEST_CASE("a task gets as much shared memory as its storage needs", "[skeleton]") {
  using task = gpu::algorithm::reversal_task<detail::span_input<int>, detail::span_output<int>>;
  rng random(61);
  const auto xs = random_values<int>(random, task::size);
  const on_device<int> memory(xs);
  gpu::runtime::run({"reversal", {}},
                    task{{}, {memory.data(), task::size}, {memory.data(), task::size}}, {1});
  const auto got = to_host(memory);
  CHECK(std::equal(xs.begin(), xs.end(), std::make_reverse_iterator(got.end())));
}
