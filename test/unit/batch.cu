// reduce_batch and transform_batch.
#include <gpuprim/batch.cuh>
#include <gpuprim/exact.cuh>

#include "support/reference.cuh"

using namespace test;
namespace op = gpu::op;

namespace {

// Arrays of mixed sizes, some empty, laid end to end.
struct arrays {
  std::vector<std::size_t> starts{0};
  host_array<float> xs;
  on_device<float> memory;

  arrays(rng& random, std::size_t count)
      : xs(random_values<float>(random, lay_out(random, count))), memory(xs) {}

  std::size_t lay_out(rng& random, std::size_t count) {
    while (starts.size() <= count) {
      starts.push_back(starts.back() + (starts.size() % 100 == 2 ? (quick ? 30011 : 3000017)
                                                                 : pick_size(random, 600)));
    }
    return starts.back();
  }

  template <class T>
  std::vector<span<T>> split(T* data) const {
    std::vector<span<T>> spans;
    for (std::size_t k = 0; k + 1 < starts.size(); ++k) {
      spans.emplace_back(data + starts[k], starts[k + 1] - starts[k]);
    }
    return spans;
  }

  template <class Op>
  host_array<gpu::result_t<float, Op>> reduce(Op which) const {
    gpu::device_buffer<gpu::result_t<float, Op>> out(starts.size() - 1);
    gpu::reduce_batch(split(memory.data()), out, which);
    return to_host(out);
  }

  template <class Op>
  void check(Op which) const {
    const auto results = reduce(which);
    const std::vector<span<const float>> spans = split(xs.data());
    for (std::size_t k = 0; k < spans.size(); ++k) REQUIRE(agrees(which, spans[k], results[k]));
  }
};

struct negate {
  __device__ float operator()(float x) const { return -x; }
};

}  // namespace

TEST_CASE("each array of a batch gets its own result", "[batch]") {
  rng random(23);
  arrays(random, 0).check(op::sum{});
  arrays(random, 530).check(op::sum{});  // more than one launch holds

  const arrays some(random, quick ? 12 : 300);
  some.check(ordered_print{});
  some.check(op::argmax{});
  const host_array<float> exact = some.reduce(op::exact_sum{});
  const std::vector<span<float>> spans = some.split(some.memory.data());
  for (std::size_t k = 0; k < spans.size(); ++k) {
    REQUIRE(exact[k] == gpu::reduce(spans[k], op::exact_sum{}));
  }
}

TEST_CASE("transform_batch writes every array, in place too", "[batch]") {
  rng random(24);
  const arrays data(random, 450);
  const on_device<float> negated(host_array<float>(data.xs.size()), 1);
  gpu::transform_batch(data.split(data.memory.data()), data.split(negated.data()), negate{});
  const std::vector<span<float>> same = data.split(negated.data());
  gpu::transform_batch(same, same, negate{});
  const host_array<float> got = to_host(negated);
  CHECK(std::equal(got.begin(), got.end(), data.xs.begin()));
}

TEST_CASE("a batch refuses wrong sizes and overlap between its arrays", "[batch]") {
  const on_device<float> memory{1, 2, 3, 4, 5, 6};
  const span<float> a = memory.view().first(2);
  const span<float> b = memory.view().subspan(2, 2);
  const span<float> c = memory.view().last(2);
  using list = std::vector<span<float>>;
  CHECK_REFUSED(gpu::reduce_batch(list{a}, c), "gpu::reduce_batch: out has 2 elements but needs 1");
  CHECK_REFUSED(gpu::reduce_batch((list{a, c}), c),
                "gpu::reduce_batch: the output overlaps spans[1]");
  CHECK_REFUSED(gpu::transform_batch((list{a, b}), list{a}, negate{}),
                "gpu::transform_batch: outs has 1 elements but needs 2");
  CHECK_REFUSED(gpu::transform_batch(list{a}, list{c.first(1)}, negate{}),
                "gpu::transform_batch: outs[0] has 1 elements but needs 2");
  CHECK_REFUSED(gpu::transform_batch((list{a, b}), (list{b, c}), negate{}),
                "gpu::transform_batch: the output overlaps ins[1]");
  CHECK_REFUSED(gpu::transform_batch((list{a, b}), (list{c, c}), negate{}),
                "gpu::transform_batch: the output overlaps outs[");
  gpu::reduce_batch<float>({a, b}, c);
  CHECK(to_host(memory)[5] == 7);
}

TEST_CASE("a long list's arrays are each checked, although they share allocations", "[batch]") {
  const on_device<int> ones(host_array<int>(40, 1));
  const on_device<int> twos(host_array<int>(40, 2));
  std::vector<span<const int>> arrays(40);
  for (std::size_t k = 0; k < 40; ++k) arrays[k] = (k % 2 == 0 ? ones : twos).view().last(k);
  gpu::device_buffer<std::int64_t> sums(arrays.size());
  gpu::reduce_batch(arrays, sums);
  CHECK(sums.to_host()[38] == 38);
  CHECK(sums.to_host()[39] == 78);

  arrays[30] = span<const int>(static_cast<const int*>(nullptr), 3);
  CHECK_REFUSED(gpu::reduce_batch(arrays, sums), "gpu::reduce_batch: spans[30] is a null pointer");
}
