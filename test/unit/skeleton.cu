// Algorithms composed from the skeleton alone. docs/architecture.md walks through the first.
#include <gpuprim/algorithm/common.cuh>
#include <gpuprim/collective/block.cuh>
#include <gpuprim/tile/writer.cuh>

#include "support/data.cuh"
#include "support/operators.cuh"

GPUPRIM_BEGIN_PER_BUILD(algorithm)

// An inclusive scan by one block, which takes a blocked tile at a time.
template <class Input, class R, class Output>
struct one_block_scan_task : task_base {
  using state = identity_t<R>;
  using write = writer<Input, Output>;
  static constexpr int width = write::read::width;
  static constexpr launch_bounds bounds = bounds_for(block_threads, registers_for<R>);

  struct storage {
    block_storage<state> of_scan;
    batch<state, 1> carry;
  };

  Input in;
  R reducer;
  Output out;

  GPUPRIM_DEVICE void operator()(const task_context<storage>& context) const {
    const team block = linear_block();
    const auto range = write::packs_of(in, out, 0);
    state carry = reducer.identity();
    // Starting a little early puts every thread at the start of a pack.
    for (auto tile = -(-range.packs_begin & (width - 1)); tile < in.size;
         tile += block.size * width) {
      const std::int64_t first = tile + block.rank * width;
      const bool is_pack = first >= range.packs_begin && first + width <= range.packs_end;
      const auto exists = [&](int k) { return first + k >= 0 && first + k < in.size; };
      const auto xs = is_pack ? load_tile<typename write::read, 1>(in, first, width)[0]
                              : load_clamped<width>(in, first, std::int64_t{0}, in.size);

      state mine = reducer.identity();
      const auto so_far = batch_of<state, width>([&](int k) {
        if (exists(k)) absorb_one(reducer, mine, xs[k], first + k);
        return mine;
      });
      const state before =
          reducer.merge(carry, block_scan(reducer, mine, block, context.storage.of_scan));
      carry = exchange(reducer.merge(before, mine), context.storage.carry,
                       {block.rank == block.size - 1, 0}, {true, 0}, block_barrier{});

      const auto result = [&](int k) { return reducer.finish(reducer.merge(before, so_far[k])); };
      if (is_pack) write::store(out, first, result);
      for (int k = 0; k < width; ++k) {
        if (!is_pack && exists(k)) out.put(first + k, result(k));
      }
    }
  }
};

template <class Input, class R, class Output>
void one_block_scan(const runtime::call& call, const Input& in, const R& reducer, const Output& out,
                    int threads) {
  run(call, one_block_scan_task<Input, R, Output>{{}, in, reducer, out}, {1, threads});
}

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

// `result_of` turns the reference's state into what Op gives.
template <class T, class Op, class ResultOf>
void check_scans(rng& random, Op which, const ResultOf& result_of) {
  using result = gpu::result_t<T, Op>;
  for (const int threads : {32, 96, 256}) {
    const auto xs = random_values<T>(random, pick_size(random, 3000));
    const on_device<T> in(xs, pick(random, 0, 3));
    const on_device<result> out(host_array<result>(xs.size()), pick(random, 0, 3));
    const gpu::span<result> results = out.view();
    gpu::algorithm::one_block_scan({"scan", {}}, detail::as_input(in.view()), which,
                                   detail::as_output(results), threads);

    INFO(xs.size() << " elements, " << threads << " threads");
    const auto got = to_host(out);
    print expected = ordered_print{}.identity();
    for (std::size_t i = 0; i < xs.size(); ++i) {
      ordered_print{}.absorb(expected, xs[i], static_cast<std::int64_t>(i));
      REQUIRE(got[i] == result_of(expected));
    }
  }
}

struct low_word_print : short_print {
  __device__ std::uint32_t finish(affine s) const { return s.shift; }
};

}  // namespace

TEST_CASE("tiles, block_scan and a task make a scan", "[skeleton]") {
  rng random(60);
  for (int trial = 0; trial < 4; ++trial) {
    check_scans<std::uint16_t>(random, low_word_print{},
                               [](print s) { return static_cast<std::uint32_t>(s.hash); });
    check_scans<std::uint32_t>(random, wide_print{}, [](print s) { return s; });
  }
}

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
