// Exact sums of many jobs, which are estimated first, against big integers.
#include <cuda/std/complex>

#include "support/exact.cuh"
#include "support/oracle.hpp"
#include "support/shapes.cuh"

using namespace test;
namespace op = gpu::op;

namespace {

// Calls check(i, result) for results of `which` that must each cover row i.
template <class T, class Op, class Check>
void as_rows_columns_and_segments(const std::vector<host_array<T>>& rows, Op which,
                                  const Check& check) {
  using matrix = cuda::std::mdspan<T, cuda::std::dextents<std::size_t, 2>>;
  const std::size_t count = rows.size();
  const std::size_t length = rows[0].size();
  host_array<T> by_row(count * length);
  host_array<T> by_column(count * length);
  host_array<int> offsets{0};
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t k = 0; k < length; ++k) {
      by_row[i * length + k] = by_column[k * count + i] = rows[i][k];
    }
    offsets.push_back(static_cast<int>((i + 1) * length));
  }

  using result = gpu::result_t<T, Op>;
  gpu::device_buffer<result> results(count);
  const on_device<std::uint32_t> puts(host_array<std::uint32_t>(count, 0));
  const auto out = gpu::sink(count, counting_store<result>{results.data(), puts.data()});
  std::uint32_t calls = 0;
  const auto check_all = [&](const char* shape) {
    INFO(count << " " << shape << " of " << length);
    const auto got = to_host(results);
    for (std::size_t i = 0; i < count; ++i) check(i, got[i]);
    ++calls;
    for (const std::uint32_t times : to_host(puts)) REQUIRE(times == calls);
  };
  const on_device<T> in_rows(by_row);
  gpu::reduce_rows(matrix(in_rows.data(), count, length), out, which);
  check_all("rows");
  gpu::reduce_segments(in_rows, on_device<int>(offsets), out, which);
  check_all("segments");
  const on_device<T> in_columns(by_column);
  gpu::reduce_columns(matrix(in_columns.data(), length, count), out, which);
  check_all("columns");
}

template <class T>
auto true_sum(const host_array<T>& xs) {
  exact_number sum;
  for (const T x : xs) sum.add(static_cast<double>(widen(x)));
  return sum.rounded<gpu::result_t<T, op::exact_sum>>();
}

template <class T>
std::vector<host_array<T>> spread_rows(rng& random, std::size_t count, std::size_t length,
                                       std::size_t spread) {
  std::vector<host_array<T>> rows;
  rows.reserve(count);
  while (rows.size() < count) rows.push_back(spread_values<T>(random, length, spread));
  return rows;
}

}  // namespace

TEMPLATE_TEST_CASE("each of many exact sums rounds its true value once", "[estimates]", float,
                   double, __nv_bfloat16) {
  rng random(40);
  // Half of the widest rows cancel beyond what an estimate holds, more than a block can note.
  for (const std::size_t spread : {3U, 40U, 5000U}) {
    for (const std::size_t length : {5U, 37U, 300U, 2500U, quick ? 9000U : 300000U}) {
      const std::size_t count = std::clamp<std::size_t>((quick ? 20000 : 600000) / length, 3, 700);
      const auto rows = spread_rows<TestType>(random, count, length, spread);
      as_rows_columns_and_segments(rows, op::exact_sum{}, [&](std::size_t i, auto got) {
        REQUIRE(same_bits(got, true_sum(rows[i])));
      });
    }
  }
}

TEST_CASE("parts of fused and complex exact sums are redone on their own", "[estimates]") {
  using complex = cuda::std::complex<float>;
  rng random(41);
  for (const std::size_t length : {9U, 700U}) {
    const auto reals = spread_rows<float>(random, 20, length, 200);
    const auto fused = op::fuse(ordered_print{}, op::skip_nan(op::exact_sum{}));
    as_rows_columns_and_segments(reals, fused, [&](std::size_t i, auto got) {
      REQUIRE(gpu::get<0>(got) == ordered_print{}.of(reals[i]));
      REQUIRE(same_bits(gpu::get<1>(got), true_sum(reals[i])));
    });

    const auto imaginaries = spread_rows<float>(random, reals.size(), length, 200);
    std::vector<host_array<complex>> rows(reals.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (std::size_t k = 0; k < length; ++k) rows[i].push_back({reals[i][k], imaginaries[i][k]});
    }
    as_rows_columns_and_segments(rows, op::exact_sum{}, [&](std::size_t i, complex got) {
      REQUIRE(same_bits(got.real(), true_sum(reals[i])));
      REQUIRE(same_bits(got.imag(), true_sum(imaginaries[i])));
    });
  }
}

TEMPLATE_TEST_CASE("estimates keep zeros' signs, specials and ties", "[estimates]", float, double) {
  using F = TestType;
  using limits = std::numeric_limits<F>;
  const F infinite = limits::infinity();
  const F most = limits::max();
  const F tiny = limits::denorm_min();
  const F half_ulp = limits::epsilon() / 2;
  const std::vector<host_array<F>> rows{
      {-0.0F, -0.0F, -0.0F},    {-0.0F, 0, -0.0F},          {1, -1, -0.0F},
      {infinite, 1, -most},     {-infinite, most, most},    {most, most, -most},
      {most, most, 0},          {1, half_ulp, 0},           {1, half_ulp, tiny},
      {1, half_ulp, -tiny},     {tiny, tiny, -tiny},        {most, -tiny, -most},
      {infinite, -infinite, 0}, {1, limits::quiet_NaN(), 1}};
  const F expected[] = {-0.0F, 0,    0,    infinite, -infinite, most, infinite, 1, 1 + 2 * half_ulp,
                        1,     tiny, -tiny};
  as_rows_columns_and_segments(rows, op::exact_sum{}, [&](std::size_t i, F got) {
    INFO("row " << i << " gave " << got);
    CHECK((i < std::size(expected) ? same_bits(got, expected[i]) : std::isnan(got)));
  });

  // In a batch, the rounded sum of terms that cancel may be negative.
  const F huge = 1 / (half_ulp * half_ulp);
  std::vector<host_array<F>> zeros(2, host_array<F>(64, -0.0F));
  const F terms[] = {huge, 1, -huge, 0, -1};
  std::copy(std::begin(terms), std::end(terms), zeros[1].begin());
  as_rows_columns_and_segments(zeros, op::exact_sum{}, [&](std::size_t i, F got) {
    CHECK(same_bits(got, i == 0 ? F{-0.0} : F{0}));
  });

  gpu::device_buffer<F> of_nothing(1);
  gpu::reduce_segments(on_device<F>{1}, on_device<int>{0, 0}, of_nothing, op::exact_sum{});
  CHECK(same_bits(of_nothing.to_host()[0], F{0}));
}
