// Inputs whose size the GPU reads.
#include <gpuprim/batch.cuh>
#include <gpuprim/exact.cuh>
#include <gpuprim/multi_stream.cuh>
#include <gpuprim/segments.cuh>

#include "support/reference.cuh"

using namespace test;
namespace op = gpu::op;

namespace {

using T = std::uint32_t;

// Elements, and counts for them that lie below, within and beyond their number.
struct counted_case {
  rng random{1};
  std::size_t size = quick ? 30'000 : 20'000'000;
  host_array<T> xs = random_values<T>(random, size);
  on_device<T> in{xs, 1};

  template <class Check>
  void for_each_count(const Check& check) {
    const int all = static_cast<int>(size);
    for (const int count : {-5, 0, 1, 1025, all / 3, all - 1, all, INT32_MAX}) {
      CAPTURE(count);
      const on_device<int> on_gpu{count};
      check(on_gpu.data(), static_cast<std::size_t>(std::clamp(count, 0, all)));
    }
  }
};

struct inverted {
  __host__ __device__ T operator()(T x) const { return ~x; }
};

// What writes_exactly finds in memory that nobody wrote.
template <class Value>
Value untouched() {
  Value value;
  std::memset(&value, 0xee, sizeof value);
  return value;
}

}  // namespace

TEST_CASE_METHOD(counted_case, "a reduction ends at the count", "[counted]") {
  gpu::stream_pool pool(2);
  for_each_count([&](const int* count, std::size_t n) {
    const auto some = gpu::counted(in, count);
    CHECK(gpu::reduce(some, ordered_print{}) == ordered_print{}.of(xs.view(0, n)));
    const print expected = unordered_print{}.of(xs.view(0, n));
    CHECK(gpu::reduce(some, unordered_print{}) == expected);
    CHECK(writes_exactly<print>({expected, expected}, 0, [&](span<print> out) {
      gpu::reduce_batch(std::vector{some, some}, out, unordered_print{});
    }));
    if (n < 2000) CHECK(gpu::reduce(gpu::counted(xs, count), unordered_print{}, pool) == expected);
  });
}

TEST_CASE_METHOD(counted_case, "a transform leaves what lies past the count", "[counted]") {
  for_each_count([&](const int* count, std::size_t n) {
    host_array<T> inverses(size, untouched<T>());
    host_array<T> doubles = inverses;
    for (std::size_t i = 0; i < n; ++i) {
      inverses[i] = ~xs[i];
      doubles[i] = 2 * xs[i];
    }
    const auto some = gpu::counted(in, count);
    CHECK(writes_exactly(inverses, 2, [&](span<T> out) { gpu::transform(some, out, inverted{}); }));
    CHECK(writes_exactly(doubles, 0, [&](span<T> out) { gpu::add(in, some, out); }));
    CHECK(writes_exactly(inverses, 3, [&](span<T> out) {
      gpu::transform_batch(std::vector{some}, std::vector{out}, inverted{});
    }));
  });
}

TEST_CASE_METHOD(counted_case, "segments end at the counts of elements and offsets", "[counted]") {
  for (const std::size_t length : {std::size_t{7}, size / 40, size / 3}) {
    host_array<T> offsets;
    for (std::size_t at = 0; at <= size; at += length) offsets.push_back(static_cast<T>(at));
    const on_device<T> bounds(offsets);
    for_each_count([&](const int* count, std::size_t n) {
      const std::size_t known = n == 1 ? 0 : pick(random, 1, offsets.size() + 1);
      const on_device<std::size_t> bound_count{n == 0 ? 1 : known};
      CAPTURE(length, known);
      host_array<print> expected(offsets.size() - 1, untouched<print>());
      for (std::size_t s = 0; n > 0 && s + 1 < std::min(known, offsets.size()); ++s) {
        const std::size_t begin = std::min(s * length, n);
        expected[s] = unordered_print{}.of(xs.view(begin, std::min(length, n - begin)));
      }
      CHECK(writes_exactly(expected, 0, [&](span<print> out) {
        gpu::reduce_segments(gpu::counted(in, count), gpu::counted(bounds, bound_count.data()), out,
                             unordered_print{});
      }));
    });
  }
}

TEST_CASE("counts of every type are clamped, and the least of a zip's holds", "[counted]") {
  const on_device<float> xs{1, 2, 4, 8};
  const on_device<std::uint64_t> huge{UINT64_MAX};
  const on_device<std::uint32_t> large{UINT32_MAX};
  const on_device<std::int64_t> three{3};
  const auto pairs = gpu::zip(xs, gpu::counted(xs, large.data()));
  CHECK(gpu::reduce(gpu::counted(xs, huge.data()), op::exact_sum{}) == 15);
  CHECK(gpu::reduce(gpu::counted(pairs, three.data()), op::dot{}) == 21);
}

TEST_CASE("a count that cannot be read, or would be overwritten, is refused", "[counted]") {
  const on_device<T> xs{1, 2, 3};
  const on_device<T> out{2, 2, 2};
  const int* none = nullptr;
  CHECK_REFUSED(gpu::reduce(gpu::counted(xs, none), ordered_print{}),
                "gpu::reduce: in is a null pointer");
  CHECK_REFUSED(
      gpu::transform(gpu::counted(xs, reinterpret_cast<int*>(out.data() + 1)), out, inverted{}),
      "gpu::transform: the output overlaps in");
}
