// copy_if, indices_where and reduce_by_key.
#include <gpuprim/by_key.cuh>
#include <gpuprim/select.cuh>

#include <numeric>

#include "support/scans.cuh"

using namespace test;

namespace {

struct low_byte_below {
  unsigned limit;

  template <class T>
  __host__ __device__ bool operator()(const T& x) const {
    return gpu::detail::from_bytes_of<std::uint8_t>(x) < limit;
  }
};

// The first that fit in `room`, and then untouched guards.
template <class T>
host_array<T> fitted(const host_array<T>& all, std::size_t room) {
  host_array<T> some(room, guard_value<T>());
  std::copy_n(all.begin(), std::min(room, all.size()), some.begin());
  return some;
}

std::size_t pick_room(rng& random, std::size_t needed) {
  return random() % 3 == 0 ? pick(random, 0, needed) : needed + random() % 3;
}

template <class T, class Select>
void check_selected(rng& random, const host_array<T>& all, const Select& select) {
  const on_device<std::int64_t> count{-1};
  CHECK(writes_exactly(fitted(all, pick_room(random, all.size())), pick(random, 0, 3),
                       [&](auto out) { select(out, count.data()); }));
  CHECK(to_host(count)[0] == static_cast<std::int64_t>(all.size()));
}

template <class T, class Mark>
void check_selections(rng& random, std::size_t size) {
  const small_tiles tuning(random);
  const auto xs = random_values<T>(random, size);
  const auto marks = random_values<Mark>(random, size);
  const on_device<T> in(xs, random() % 2 * pick(random, 0, 15));
  const on_device<Mark> stencil(marks, random() % 2 * pick(random, 0, 15));
  const on_device<std::size_t> marked{pick(random, 0, 2 * size)};
  const low_byte_below passes{
      static_cast<unsigned>(random() % 2 == 0 ? pick(random, 0, 300) : pick_size(random, 300))};
  host_array<T> kept;
  host_array<T> kept_by_mark;
  host_array<std::int64_t> indices;
  for (std::size_t i = 0, limit = to_host(marked)[0]; i < size; ++i) {
    if (passes(xs[i])) kept.push_back(xs[i]);
    if (passes(xs[i])) indices.push_back(static_cast<std::int64_t>(i));
    if (i < limit && passes(marks[i])) kept_by_mark.push_back(xs[i]);
  }
  CAPTURE(size, sizeof(T), passes.limit);
  check_selected(random, kept,
                 [&](auto out, auto count) { gpu::copy_if(in, out, count, passes, nullptr); });
  check_selected(random, indices,
                 [&](auto out, auto count) { gpu::indices_where(in, out, count, passes); });
  check_selected(random, kept_by_mark, [&](auto out, auto count) {
    gpu::copy_if(in, gpu::counted(stencil, marked.data()), out, count, passes, nullptr);
  });

  gpu::device_buffer<std::int64_t> count(1);
  gpu::copy_if(in, in.view(), count.data(), passes);
  CHECK(same_elements(to_host(in.view().first(kept.size())), kept));
}

template <class T, class Key, class Op, class ResultOf>
void check_runs(rng& random, std::size_t size, Op which, const ResultOf& result_of) {
  const small_tiles tuning(random);
  host_array<Key> keys;
  host_array<Key> first_keys;
  host_array<gpu::result_t<T, Op>> results;
  const auto xs = random_values<T>(random, size);
  for (const std::size_t length : lengths_within(random, size)) {
    if (length == 0) continue;
    first_keys.push_back(static_cast<Key>(first_keys.size() % 3));
    results.push_back(result_of(xs.view(keys.size(), length)));
    for (std::size_t k = 0; k < length; ++k) keys.push_back(first_keys[first_keys.size() - 1]);
  }
  const on_device<T> in(xs, random() % 2 * pick(random, 0, 3));
  const on_device<Key> on_keys(keys, random() % 2 * pick(random, 0, 3));
  CAPTURE(keys.size(), results.size());
  check_selected(random, results, [&](auto out, auto count) {
    CHECK(writes_exactly(
        fitted(first_keys, pick_room(random, results.size())), 1, [&](auto keys_out) {
          gpu::reduce_by_key(in.view().first(keys.size()), on_keys, keys_out, out, count, which);
        }));
  });
}

}  // namespace

TEST_CASE("selections keep their order, and stay within their room", "[selection]") {
  rng random(180);
  for (int trial = 0; trial < scan_trials(4); ++trial) {
    check_selections<std::uint32_t, std::uint8_t>(random, trial == 0 ? 0 : scan_size(random));
    check_selections<record<std::uint8_t, 3>, double>(random, scan_size(random));
  }
}

TEST_CASE("each run of keys gives one key and one result", "[selection]") {
  rng random(181);
  for (int trial = 0; trial < scan_trials(10); ++trial) {
    check_runs<std::uint32_t, int>(random, trial == 0 ? 0 : scan_size(random), ordered_print{},
                                   [](auto xs) { return ordered_print{}.of(xs); });
    check_runs<std::int16_t, std::int64_t>(random, scan_size(random), gpu::op::sum{}, [](auto xs) {
      return std::accumulate(xs.begin(), xs.end(), std::int64_t{0});
    });
  }
}

TEST_CASE("keys compare as ==, and a zip of them by its members", "[selection]") {
  const on_device<int> xs{1, 2, 3, 4, 5};
  const on_device<float> keys{-0.0F, 0.0F, test::nan, test::nan, 0.0F};
  const on_device<float> keys_out{host_array<float>(4)};
  const on_device<std::int64_t> sums{host_array<std::int64_t>(4)};
  const on_device<std::int64_t> count{0};
  gpu::reduce_by_key(xs, keys, keys_out.view(), sums.view(), count.data());
  CHECK(to_host(count)[0] == 4);
  CHECK(same_elements(to_host(keys_out), {-0.0F, test::nan, test::nan, 0.0F}));
  CHECK(same_elements(to_host(sums), {3, 3, 4, 5}));

  const on_device<int> major{1, 1, 1, 2, 1};
  const on_device<char> minor{0, 0, 1, 1, 1};
  gpu::device_buffer<gpu::zipped<int, char>> pairs(4);
  gpu::reduce_by_key(xs, gpu::zip(major, minor), pairs, sums.view(), count.data(),
                     gpu::op::count{});
  CHECK(same_elements(to_host(sums), {2, 1, 1, 1}));
  CHECK(gpu::get<0>(to_host(pairs)[2]) == 2);

  CHECK_REFUSED(
      gpu::reduce_by_key(xs, keys.view().first(4), keys_out.view(), sums.view(), count.data()),
      "gpu::reduce_by_key: keys has 4 elements but needs 5");
  CHECK_REFUSED(gpu::reduce_by_key(xs, keys, keys.view(), sums.view(), count.data()),
                "gpu::reduce_by_key: the output overlaps keys");
  CHECK_REFUSED(gpu::indices_where(major.view(), sums.view(), sums.data(), low_byte_below{1}),
                "gpu::indices_where: the output overlaps count");
}
