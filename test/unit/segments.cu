// reduce_segments and check_offsets.
#include <gpuprim/exact.cuh>
#include <gpuprim/segments.cuh>

#include "support/segments.cuh"

using namespace test;
namespace op = gpu::op;

namespace {

// Even, random, or heavy-tailed lengths that add up to about `total`.
std::vector<std::size_t> random_lengths(rng& random, std::size_t total) {
  const std::size_t kind = random() % 3;
  const std::size_t scale = pick_size(random, total);
  std::vector<std::size_t> lengths;
  for (std::size_t sum = 0; sum < total; sum += lengths.back() + 8) {
    lengths.push_back(kind == 0            ? scale
                      : kind == 1          ? pick(random, 0, scale)
                      : random() % 20 == 0 ? pick_size(random, scale + 2)
                                           : random() % 9);
  }
  return lengths;
}

}  // namespace

TEMPLATE_TEST_CASE("segments of any lengths keep their order and indices", "[segments]",
                   std::uint32_t, std::uint8_t, affine) {
  rng random(16);
  for (int trial = 0; trial < (quick ? 10 : 60); ++trial) {
    INFO("trial " << trial);
    const std::size_t total = trial % 2 == 0 ? 2 + pick_size(random, 5000)
                              : quick        ? 60000
                                             : 4000000;
    const segmented<TestType, std::conditional_t<sizeof(TestType) == 4, int, std::uint64_t>> data(
        random, random_lengths(random, total));
    data.check(ordered_print{});
    data.check(unordered_print{});
    data.check(short_print{});
    data.check(padded_print{});
  }
}

TEMPLATE_TEST_CASE("segments may end exactly with a tile, and be followed by empty ones",
                   "[segments]", std::uint32_t, std::uint8_t) {
  rng random(38);
  for (const std::size_t length : {1U, 2U, 4U, 8U, 16U}) {
    for (const bool has_empties : {false, true}) {
      CAPTURE(length, has_empties);
      std::vector<std::size_t> lengths;
      for (std::size_t sum = length; sum <= (quick ? 20000 : 3000000); sum += length) {
        lengths.push_back(length);
        if (has_empties && sum % 256 == 0) lengths.resize(lengths.size() + 32 * (random() % 3));
      }
      const segmented<TestType, int> data(random, lengths);
      data.check(ordered_print{});
      data.check(short_print{});
    }
  }
}

// Blocks search for their parts only in more than a megabyte.
TEST_CASE("blocks join the segments that they share, beside blocks that share none", "[segments]") {
  rng random(34);
  for (int trial = 0; trial < (quick ? 6 : 30); ++trial) {
    INFO("trial " << trial);
    const std::size_t total = quick ? 100000U : 1000000U << trial % 4;
    std::vector<std::size_t> lengths = random_lengths(random, total);
    lengths[random() % lengths.size()] = trial % 3 == 0 ? 0 : pick(random, total / 3, total);
    const segmented<record<std::uint32_t, 3>, std::int64_t> data(random, lengths);
    data.check(ordered_print{});
    data.check(ordered_print{});  // with the scratch as the first call left it
    data.check(unordered_print{});
  }
}

TEST_CASE("long segments may be even, nearly so, or mixed with tiny ones", "[segments]") {
  rng random(35);
  for (int trial = 0; trial < (quick ? 9 : 60); ++trial) {
    INFO("trial " << trial);
    const std::size_t total = quick ? 40000 : pick(random, 30000, 2000000);
    const std::size_t usual = 8 + pick_size(random, total / 2);
    std::vector<std::size_t> lengths(total / usual, usual);
    for (std::size_t& length : lengths) {
      if (trial % 3 == 1) length += pick(random, 0, usual / 4);
      if (trial % 3 == 2) length = random() % 3 == 0 ? 3 * usual : random() % 2;
    }
    lengths.push_back(pick(random, 0, usual));
    segmented<record<std::uint64_t, 4>, std::uint32_t>(random, lengths).check(unordered_print{});
  }
}

TEST_CASE("segments may cover a small part of a huge input", "[segments]") {
  const auto ids = [](std::int64_t n) {
    return gpu::generate(n, [] __device__(std::int64_t i) -> std::int64_t { return i; });
  };
  constexpr std::int64_t far = (std::int64_t{1} << 33) - 9;
  gpu::device_buffer<std::int64_t> out(2);
  gpu::reduce_segments(ids(far + 9), on_device<std::int64_t>{far, far + 1, far + 4}, out);
  CHECK(out.to_host() == std::vector<std::int64_t>{far, 3 * far + 6});
  gpu::reduce_segments(ids(INT64_MAX), on_device<int>{5, 7, 9}, out);
  CHECK(out.to_host() == std::vector<std::int64_t>{11, 15});
  CHECK_REFUSED(gpu::reduce_segments(ids(INT64_MAX), (on_device<std::int64_t>{5, 7, 9}), out),
                "gpu::reduce_segments: in has 9223372036854775807 elements");
}

TEST_CASE("segments of any lengths may cover a window of the input", "[segments]") {
  rng random(43);
  const auto scrambled = [] __host__ __device__(std::int64_t i)
      -> std::uint32_t { return static_cast<std::uint32_t>(i) * 0x9e3779b9U; };
  for (int trial = 0; trial < (quick ? 8 : 40); ++trial) {
    INFO("trial " << trial);
    const std::size_t window = quick ? 30000 : pick(random, 1000, 2000000);
    const std::size_t size = window << pick(random, 1, 9);
    host_array<int> offsets{static_cast<int>(pick(random, 0, size / 4))};
    std::vector<print> expected;
    for (const std::size_t length : random_lengths(random, window / 2)) {
      std::vector<std::uint32_t> xs(length);
      const int begin = offsets[offsets.size() - 1];
      std::generate(xs.begin(), xs.end(), [&, i = begin]() mutable { return scrambled(i++); });
      expected.push_back(unordered_print{}.of(xs));
      offsets.push_back(begin + static_cast<int>(length));
    }
    gpu::device_buffer<print> out(expected.size());
    gpu::reduce_segments(gpu::generate(size, scrambled), on_device<int>(offsets), out,
                         unordered_print{});
    CHECK(out.to_host() == expected);
  }
}

TEST_CASE("one giant among many small and empty segments", "[segments]") {
  rng random(17);
  std::vector<std::size_t> lengths(quick ? 3000 : 1 << 21);
  for (std::size_t s = 0; s < lengths.size(); s += 2) lengths[s] = 8;
  lengths[lengths.size() / 3] = quick ? 100000 : 1 << 23;
  const segmented<float, int> data(random, lengths);
  data.check(op::sum{});
  data.check(op::argmax{});
  data.check(op::moments{});
}

TEMPLATE_TEST_CASE("tiny segments start anywhere, among a few longer ones", "[segments]", bool,
                   __half) {
  rng random(44);
  for (const std::size_t usual : {7U, 31U, 63U}) {
    std::vector<std::size_t> lengths(quick ? 300 : 5000);
    for (std::size_t& length : lengths) length = pick(random, 0, random() % 9 == 0 ? 400 : usual);
    const segmented<TestType, int> data(random, lengths);
    data.check(padded_print{});
    data.check(op::moments{});
  }
}

TEST_CASE("segments take a large state", "[segments]") {
  rng random(29);
  segmented<std::uint8_t, int>(random, {3, 0, 40000, 1023, 1024, 0, 0, 9, 500})
      .check(byte_histogram<int>{});
}

TEST_CASE("runs of empty segments, and no elements at all", "[segments]") {
  rng random(30);
  std::vector<std::size_t> lengths(9000);
  segmented<std::uint32_t, int>(random, lengths).check(ordered_print{});
  for (std::size_t s = 0; s < lengths.size(); s += 700) lengths[s] = 5;
  segmented<std::uint32_t, int>(random, lengths).check(ordered_print{});
  gpu::device_buffer<float> out(2);
  gpu::reduce_segments(gpu::span<const float>{}, on_device<int>{0, 0, 0}, out);
  CHECK(out.to_host() == std::vector<float>{0, 0});
}

TEST_CASE("segments take exact operators, zips, generators and sinks", "[segments]") {
  const on_device<int> offsets{1, 4, 4, 6};
  const on_device<double> xs{9, 1e300, 1, -1e300, 2, 3};
  gpu::device_buffer<double> out(3);
  gpu::reduce_segments(xs, offsets, out, op::exact_sum{});
  CHECK(out.to_host() == std::vector<double>{1, 0, 5});
  gpu::reduce_segments(gpu::zip(xs, on_device<double>{9, 0, 7, 0, 2, 2}), offsets, out, op::dot{});
  CHECK(out.to_host() == std::vector<double>{7, 0, 10});

  double* data = out.data();
  gpu::reduce_segments(
      gpu::generate(6, [] __device__(std::int64_t i) -> int { return static_cast<int>(i); }),
      offsets, gpu::sink(3, [data] __device__(std::int64_t s, std::int64_t sum) {
        data[s] = static_cast<double>(sum);
      }));
  CHECK(out.to_host() == std::vector<double>{6, 0, 9});
}

TEST_CASE("bad offsets stay inside the spans, and spoil no later call", "[segments]") {
  rng random(18);
  const segmented<std::uint32_t, int> good(random, {130000, 5, 20000, 0, 130000});
  for (int trial = 0; trial < (quick ? 8 : 200); ++trial) {
    const std::size_t count = trial % 4 < 2 ? pick(random, 3, 70) : 40000;
    host_array<int> offsets(count + 1);
    for (std::size_t s = 0; s < offsets.size(); ++s) {
      const bool wild = random() % (trial % 2 == 0 ? 2 : 20) == 0;
      offsets[s] = !wild            ? static_cast<int>(s * 280000 / count)
                   : trial % 3 == 0 ? static_cast<int>(random())
                                    : static_cast<int>(random() % 290000);
    }
    gpu::reduce_segments(good.in, on_device<int>(offsets), gpu::device_buffer<print>(count),
                         unordered_print{});
    good.check(unordered_print{});
  }
}

TEST_CASE("bad offsets have no element read many times", "[segments]") {
  rng random(39);
  const int size = quick ? 300000 : 1 << 24;
  const on_device<unsigned> reads{0};
  const auto ones = gpu::generate(size, [at = reads.data()] __device__(std::int64_t i) -> int {
    if (i % 64 == 0) atomicInc(at, ~0U);
    return 1;
  });
  for (const int length : {9, 300, 9000}) {  // one for each method
    for (int disorder = 0; disorder < 3; ++disorder) {
      CAPTURE(length, disorder);
      host_array<int> offsets;
      for (int at = 0; at <= size; at += length) offsets.push_back(at);
      if (disorder == 0) std::shuffle(offsets.begin() + 1, offsets.end() - 1, random);
      for (std::size_t s = 1; s + 1 < offsets.size(); ++s) {
        if (disorder == 1) offsets[s] = s % 2 == 0 ? 0 : size;
        if (disorder == 2 && s % 2 == 0) offsets[s] -= std::min(offsets[s], 40 * length);
      }
      const unsigned before = to_host(reads)[0];
      gpu::reduce_segments(ones, on_device<int>(offsets),
                           gpu::device_buffer<std::int64_t>(offsets.size() - 1));
      CHECK(to_host(reads)[0] - before <= 4U * static_cast<unsigned>(size / 64));
    }
  }
}

TEST_CASE("check_offsets names the first bad one", "[segments]") {
  CHECK_NOTHROW(gpu::check_offsets(on_device<int>{2, 2, 5, 9}, 9));
  CHECK_NOTHROW(gpu::check_offsets(gpu::span<const int>{}, 0));
  CHECK_REFUSED(gpu::check_offsets((on_device<int>{0, 5, 4, 99}), 9),
                "gpu::check_offsets: offsets[2] is bad");
  CHECK_REFUSED(gpu::check_offsets((on_device<int>{-1, 5}), 9),
                "gpu::check_offsets: offsets[0] is bad");
  CHECK_REFUSED(gpu::check_offsets((on_device<std::uint64_t>{0, 10}), 9),
                "gpu::check_offsets: offsets[1] is bad");

  const on_device<float> xs{1, 2, 3};
  const on_device<int> offsets{0, 1, 3};
  CHECK_REFUSED(gpu::reduce_segments(xs, offsets, gpu::device_buffer<float>(3)),
                "gpu::reduce_segments: offsets has 3 elements but needs 4");
  CHECK_REFUSED(gpu::reduce_segments(xs, offsets, xs.view().first(2)),
                "gpu::reduce_segments: the output overlaps in");
}
