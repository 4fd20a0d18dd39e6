// Scans of whole inputs and within segments.
#include <gpuprim/exact.cuh>
#include <gpuprim/reduce.cuh>
#include <gpuprim/scan.cuh>

#include "support/scans.cuh"

using namespace test;
namespace op = gpu::op;

namespace {

struct low_byte_print : short_print {
  __device__ std::uint8_t finish(affine s) const {
    return static_cast<std::uint8_t>(s.shift >> 8U);
  }
};

template <class T, class Op, class ResultOf>
void check_inclusive_prints(rng& random, Op which, const ResultOf& result_of) {
  const small_tiles tuning(random);
  const auto xs = random_values<T>(random, scan_size(random));
  const on_device<T> in(xs, random() % 2 * pick(random, 0, 15));
  host_array<gpu::result_t<T, Op>> expected(xs.size());
  scan_on_host(xs, 0, xs.size(), 1, true, expected, result_of);
  CAPTURE(xs.size(), sizeof(T));
  CHECK(writes_exactly(expected, random() % 2 * pick(random, 0, 15),
                       [&](auto out) { gpu::inclusive_scan(in, out, which); }));
}

// Checks some prefixes, the last among them, as reductions.
template <class T, class Op>
void check_operator(rng& random, Op which) {
  const small_tiles tuning(random);
  const auto xs = random_values<T>(random, 1 + scan_size(random));
  const on_device<T> in(xs, pick(random, 0, 3));
  gpu::device_buffer<gpu::result_t<T, Op>> out(xs.size());
  gpu::inclusive_scan(in, out, which);
  const auto got = to_host(out);
  for (int sample = 0; sample < 6; ++sample) {
    const std::size_t last = sample == 0 ? xs.size() - 1 : pick_size(random, xs.size() + 1);
    CAPTURE(xs.size(), last, typeid(Op).name());
    CHECK(agrees(which, xs.view(0, last + 1), got[last]));
  }
}

struct thrice {
  __device__ std::int64_t operator()(std::int64_t i) const { return 3 * i; }
};

}  // namespace

TEST_CASE("an inclusive scan sees each element once, in order", "[scans]") {
  rng random(170);
  for (int trial = 0; trial < scan_trials(5); ++trial) {
    check_inclusive_prints<std::uint32_t>(random, ordered_print{}, whole_print);
    check_inclusive_prints<std::uint8_t>(
        random, low_byte_print{}, [](print s) { return static_cast<std::uint8_t>(s.hash >> 8U); });
    check_inclusive_prints<record<std::uint32_t, 3>>(random, short_print{}, low_halves);
  }
}

TEST_CASE("an exclusive scan gives offsets and their total, up to a count", "[scans]") {
  rng random(171);
  const gpu::workspace workspace;
  for (int trial = 0; trial < scan_trials(10); ++trial) {
    const small_tiles tuning(random);
    const auto xs = random_values<int>(random, trial == 0 ? 0 : scan_size(random));
    const on_device<int> in(xs, pick(random, 0, 3));
    const std::size_t size = trial % 2 == 0 ? xs.size() : pick_size(random, xs.size() + 2);
    const on_device<std::size_t> count{size};
    host_array<std::int64_t> expected(xs.size() + random() % 2, guard_value<std::int64_t>());
    std::int64_t sum = 0;
    for (std::size_t i = 0; i < size; ++i) expected[i] = std::exchange(sum, sum + xs[i]);
    if (expected.size() > xs.size()) expected[size] = sum;
    CAPTURE(xs.size(), size);
    CHECK(writes_exactly(expected, pick(random, 0, 3), [&](auto out) {
      gpu::exclusive_scan(gpu::counted(in, count.data()), out, nullptr, workspace);
    }));
    CHECK(gpu::reduce(in.view().first(size), nullptr, workspace) == sum);
  }
  CHECK(has_zero_counters(workspace));
}

TEST_CASE("offsets do not wrap, and a scan may be in place", "[scans]") {
  const on_device<int> counts(host_array<int>(9, 1 << 30));
  gpu::device_buffer<std::int64_t> offsets(9);
  gpu::exclusive_scan(counts.view().first(8), offsets);
  CHECK(to_host(offsets)[8] == std::int64_t{1} << 33);

  const std::size_t size = quick ? 9001 : 3000001;
  const on_device<int> both(host_array<int>(size + 1, 2), 1);
  gpu::exclusive_scan(both.view().first(size), gpu::narrowed(both.view()));
  host_array<int> expected(size + 1);
  for (std::size_t i = 0; i <= size; ++i) expected[i] = static_cast<int>(2 * i);
  CHECK(same_elements(to_host(both), expected));
}

TEST_CASE("scans take the built-in operators", "[scans]") {
  rng random(172);
  for (int trial = 0; trial < (quick ? 1 : 4); ++trial) {
    check_operator<float>(random, op::sum{});
    check_operator<double>(random, op::sum{});
    check_operator<bool>(random, op::sum{});
    check_operator<__half>(random, op::argmax{});
    check_operator<float>(random, op::logsumexp{});
    check_operator<float>(random, op::moments{});
  }
}

TEST_CASE("exact prefixes are rounded once", "[scans]") {
  rng random(173);
  host_array<float> xs(quick ? 2500 : 300000);
  for (float& x : xs) {
    x = std::ldexp(static_cast<float>(random() % 1024), static_cast<int>(random() % 24));
  }
  host_array<float> expected(xs.size());
  double sum = 0;  // of integers below 2^53
  for (std::size_t i = 0; i < xs.size(); ++i) expected[i] = static_cast<float>(sum += xs[i]);
  const on_device<float> in(xs);
  gpu::inclusive_scan(in, in.view(), op::exact_sum{});
  CHECK(same_elements(to_host(in), expected));
}

TEST_CASE("a scan takes a state of a kilobyte, a zip and a sink", "[scans]") {
  rng random(174);
  const auto bytes = random_values<std::uint8_t>(random, quick ? 150 : 20000);
  using histogram = byte_histogram<std::uint32_t>;
  gpu::device_buffer<histogram::counts> running(bytes.size());
  gpu::inclusive_scan(on_device<std::uint8_t>(bytes), running, histogram{});
  const auto got = to_host(running);
  for (std::size_t i = 0; i < bytes.size(); i += 1 + i / 8) {
    CHECK(agrees(histogram{}, bytes.view(0, i + 1), got[i]));
  }

  const auto xs = random_values<std::int16_t>(random, 5000);
  const on_device<std::int16_t> in(xs, 1);
  const on_device<std::int64_t> dots{host_array<std::int64_t>(xs.size())};
  const on_device<std::uint32_t> times{host_array<std::uint32_t>(xs.size())};
  gpu::inclusive_scan(gpu::zip(gpu::generate(xs.size(), thrice{}), in),
                      gpu::sink(xs.size(), counting_store<std::int64_t>{dots.data(), times.data()}),
                      op::dot{});
  host_array<std::int64_t> expected(xs.size());
  std::int64_t dot = 0;
  for (std::size_t i = 0; i < xs.size(); ++i) {
    expected[i] = dot += 3 * static_cast<std::int64_t>(i) * xs[i];
  }
  CHECK(same_elements(to_host(dots), expected));
  CHECK(same_elements(to_host(times), host_array<std::uint32_t>(xs.size(), 1)));
}

TEST_CASE("segments are scanned apart, and nothing outside them is written", "[scans]") {
  rng random(175);
  for (int trial = 0; trial < scan_trials(20); ++trial) {
    const small_tiles tuning(random);
    const auto xs = random_values<std::uint32_t>(random, scan_size(random));
    const on_device<std::uint32_t> in(xs, random() % 2 * pick(random, 0, 3));
    const bool inclusive = trial % 2 == 0;
    std::size_t at = random() % 2 * pick(random, 0, xs.size() / 2);
    host_array<affine> expected(xs.size(), guard_value<affine>());
    host_array<int> offsets{static_cast<int>(at)};
    for (const std::size_t length : lengths_within(random, xs.size() - at)) {
      scan_on_host(xs, at, length, 1, inclusive, expected, low_halves);
      offsets.push_back(static_cast<int>(at += length));
    }
    const on_device<int> bounds(offsets);
    CAPTURE(trial, xs.size(), offsets.size());
    CHECK(writes_exactly(expected, pick(random, 0, 3), [&](auto out) {
      if (inclusive) gpu::inclusive_scan_segments(in, bounds, out, short_print{});
      if (!inclusive) gpu::exclusive_scan_segments(in, bounds, out, short_print{});
    }));
  }
}

TEST_CASE("offsets may be generated and counted, and bad ones stay within the spans", "[scans]") {
  const on_device<int> ones(host_array<int>(8, 1));
  const on_device<int> count{3};
  const on_device<std::int64_t> out{host_array<std::int64_t>(8, -1)};
  gpu::inclusive_scan_segments(ones, gpu::counted(gpu::generate(9, thrice{}), count.data()),
                               out.view());
  CHECK(same_elements(to_host(out), {1, 2, 3, 1, 2, 3, -1, -1}));

  rng random(176);
  const on_device<std::uint32_t> in(random_values<std::uint32_t>(random, 6000));
  const gpu::workspace workspace;
  for (const std::size_t size : {50U, 100000U}) {
    auto offsets = random_values<int>(random, size);
    for (int& offset : offsets) offset %= random() % 8 == 0 ? INT32_MAX : 7000;
    offsets[0] = -5;
    offsets[size - 1] = INT32_MAX;
    const on_device<affine> results{host_array<affine>(in.size())};
    gpu::inclusive_scan_segments(in, on_device<int>(offsets), results.view(), short_print{},
                                 nullptr, workspace);
    CHECK(has_zero_counters(workspace));
  }
}

TEST_CASE("a scan refuses what does not fit", "[scans]") {
  const on_device<float> memory{host_array<float>(20000)};
  const gpu::span<float> all = memory.view();
  CHECK_REFUSED(gpu::inclusive_scan(all.first(4), all.last(5)),
                "gpu::inclusive_scan: out has 5 elements but needs 4");
  CHECK_REFUSED(gpu::inclusive_scan(all.first(4), all.subspan(1, 4)),
                "gpu::inclusive_scan: the output overlaps in");
  CHECK_REFUSED(gpu::inclusive_scan(all, all, nullptr, gpu::workspace(128)),
                "gpu::inclusive_scan: the workspace has 128 bytes");
}
