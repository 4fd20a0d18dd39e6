// transform_rows, at every width and for every kind of input and output.
#include <gpuprim/exact.cuh>
#include <gpuprim/transform_rows.cuh>

#include "support/strided_array.cuh"

using namespace test;
namespace op = gpu::op;

namespace {

struct matrix_shape {
  std::size_t rows;
  std::size_t width;
};

// Lanes, blocks and clusters hold such rows, or else they are read twice.
matrix_shape draw_shape(rng& random, std::size_t element_bytes) {
  const std::size_t bytes = quick ? 60'000 : 16'000'000;
  std::size_t width = 1 + pick_size(random, bytes / element_bytes);
  if (random() % 3 == 0) width = gpu::detail::round_up(width, 16);
  return {1 + pick_size(random, 2 + bytes / element_bytes / width), width};
}

// Small thresholds, so that small matrices go every way.
template <class Work>
void with_small_tuning(const Work& work) {
  auto& tune = gpu::runtime::context::current("test").tuning.held_rows;
  const auto usual = tune;
  if (quick) {
    tune.block_bytes = 2048;
    tune.least_block_bytes = 1024;
    tune.idle_block_bytes = 4096;
    tune.team_threads = 64;
    tune.small_spread_bytes = 16;
  }
  work();
  tune = usual;
}

// Any wrong argument changes it.
template <class Written>
struct mix {
  template <class T>
  __host__ __device__ Written operator()(const T& x, const print& of_row, std::int64_t row,
                                         std::int64_t column) const {
    print all = of_row;
    ordered_print{}.absorb(all, x, row * 1'000'003 + column);
    return gpu::detail::from_bytes_of<Written>(print{all.hash >> 8U, all.hash});
  }
};

template <class Written, class T, class Op>
host_array<Written> mixed(const host_array<T>& xs, matrix_shape shape, Op which) {
  host_array<Written> expected(xs.size());
  for (std::size_t r = 0; r < shape.rows; ++r) {
    const print of_row = which.of(xs.view(r * shape.width, shape.width));
    for (std::size_t i = r * shape.width, c = 0; c < shape.width; ++i, ++c) {
      expected[i] =
          mix<Written>{}(xs[i], of_row, static_cast<std::int64_t>(r), static_cast<std::int64_t>(c));
    }
  }
  return expected;
}

template <class T, class Written, class Op>
void check_dense_rows(Op which) {
  rng random(sizeof(T));
  for (int trial = 0; trial < (quick ? 24 : 150); ++trial) {
    const matrix_shape shape = draw_shape(random, sizeof(T));
    const bool is_aligned = trial % 2 == 0;
    CAPTURE(trial, shape.rows, shape.width);
    const host_array<T> xs = random_values<T>(random, shape.rows * shape.width);
    const on_device<T> in(xs, is_aligned ? 0 : pick(random, 0, 15));
    const auto m = gpu::reshape(in, shape.rows, shape.width);
    const host_array<Written> expected = mixed<Written>(xs, shape, which);
    REQUIRE(writes_exactly(expected, is_aligned ? 0 : pick(random, 0, 15), [&](span<Written> out) {
      gpu::transform_rows(m, out, which, mix<Written>{});
    }));
    if constexpr (std::is_same_v<T, Written>) {
      gpu::transform_rows(m, m, which, mix<Written>{});
      REQUIRE(same_elements(to_host(in), expected));
    }
  }
}

struct position {
  __host__ __device__ std::uint16_t operator()(std::int64_t i) const {
    return static_cast<std::uint16_t>(i);
  }
};

struct mix_of_three {
  __device__ std::uint16_t operator()(std::uint16_t a, std::uint16_t b, std::uint16_t c,
                                      const print& of_row, std::int64_t row,
                                      std::int64_t column) const {
    return mix<std::uint16_t>{}(record<std::uint16_t, 3>{{a, b, c}}, of_row, row, column);
  }
};

struct probability {
  __device__ float operator()(__nv_bfloat16 x, float log_total) const {
    return expf(__bfloat162float(x) - log_total);
  }
};

struct only_result {
  template <class T, class Result>
  __device__ Result operator()(const T&, const Result& result) const {
    return result;
  }
};

struct frequency {
  __device__ std::uint32_t operator()(std::uint8_t x,
                                      const byte_histogram<std::uint32_t>::counts& all) const {
    return all.of[x];
  }
};

}  // namespace

TEST_CASE("each element meets its row's result, at any width and offset", "[transform_rows]") {
  with_small_tuning([] {
    check_dense_rows<std::uint16_t, std::uint16_t>(ordered_print{});
    check_dense_rows<std::uint8_t, std::uint8_t>(unordered_print{});
    check_dense_rows<std::uint8_t, std::uint32_t>(ordered_print{});
    check_dense_rows<std::uint64_t, std::uint8_t>(unordered_print{});
    check_dense_rows<record<std::uint16_t, 3>, record<std::uint32_t, 2>>(ordered_print{});
  });
}

#if defined(GPUPRIM_EMULATED)
TEST_CASE("rows need neither clusters nor large blocks", "[transform_rows]") {
  emulator::on_device_like({.largest_block = 256, .shared_bytes = 8192, .ptx_version = 80},
                           [] { check_dense_rows<std::uint16_t, std::uint16_t>(ordered_print{}); });
}
#endif

TEST_CASE("the matrix may be a zip of any arrays, and out any mdspan", "[transform_rows]") {
  using T = std::uint16_t;
  rng random(3);
  with_small_tuning([&] {
    for (int trial = 0; trial < (quick ? 24 : 100); ++trial) {
      const matrix_shape shape = draw_shape(random, 3 * sizeof(T));
      const strided_array<T, 2> a(random, {shape.rows, shape.width},
                                  trial % 2 == 0 ? strides::any : strides::dense);
      const strided_array<T, 2> b(random, a.extent,
                                  trial % 4 == 1 ? strides::dense : strides::broadcast);
      const strided_array<T, 2> other(random, a.extent,
                                      trial % 2 == 0 ? strides::any : strides::dense);
      const strided_array<T, 2>& out = trial % 4 == 0 ? a : other;
      CAPTURE(trial, shape.rows, shape.width, a.stride[0], b.stride[0], out.stride[0]);

      host_array<record<T, 3>> xs(shape.rows * shape.width);
      for (std::size_t i = 0; i < xs.size(); ++i) {
        xs[i] = {{a.xs[a.offset_of(i)], b.xs[b.offset_of(i)], static_cast<T>(i)}};
      }

      const auto positions =
          gpu::reshape(gpu::generate(xs.size(), position{}), shape.rows, shape.width);
      gpu::transform_rows(gpu::zip(a.view(), b.view(), positions), out.view(), unordered_print{},
                          mix_of_three{});
      REQUIRE(out.holds(mixed<T>(xs, shape, unordered_print{})));
    }
  });
}

TEST_CASE("a matrix and its out may each be padded or column-major", "[transform_rows]") {
  using T = std::uint16_t;
  rng random(7);
  with_small_tuning([&] {
    for (int trial = 0; trial < (quick ? 30 : 150); ++trial) {
      const matrix_shape shape = draw_shape(random, sizeof(T));
      const strided_array<T, 2> in(random, {shape.rows, shape.width}, strides::any);
      const strided_array<T, 2> out(random, in.extent, strides::any);
      CAPTURE(trial, shape.rows, shape.width, in.stride[0], out.stride[0]);
      host_array<T> xs(in.size());
      for (std::size_t i = 0; i < xs.size(); ++i) xs[i] = in.xs[in.offset_of(i)];
      gpu::transform_rows(in.view(), out.view(), ordered_print{}, mix<T>{});
      REQUIRE(out.holds(mixed<T>(xs, shape, ordered_print{})));
    }
  });
}

TEST_CASE("a sink gets each element of the rows once", "[transform_rows]") {
  rng random(4);
  with_small_tuning([&] {
    for (int trial = 0; trial < 12; ++trial) {
      const matrix_shape shape = draw_shape(random, sizeof(float));
      CAPTURE(shape.rows, shape.width);
      // Each row cancels but for its last element.
      host_array<float> xs = random_values<float>(random, shape.rows * shape.width);
      host_array<float> expected(xs.size());
      for (std::size_t first = 0; first < xs.size(); first += shape.width) {
        const std::size_t pairs = (shape.width - 1) / 2;
        for (std::size_t c = 0; c < pairs; ++c) xs[first + pairs + c] = -(xs[first + c] *= 0x1p40F);
        if (shape.width % 2 == 0) xs[first + shape.width - 2] = 0;
        std::fill_n(&expected[first], shape.width, xs[first + shape.width - 1]);
      }
      const on_device<float> in(xs, 1);
      const on_device<float> out(xs);
      const on_device<std::uint32_t> times(host_array<std::uint32_t>(xs.size()));
      gpu::transform_rows(gpu::reshape(in, shape.rows, shape.width),
                          gpu::sink(xs.size(), counting_store<float>{out.data(), times.data()}),
                          op::exact_sum{}, only_result{});
      REQUIRE(same_elements(to_host(out), expected));
      REQUIRE(same_elements(to_host(times), host_array<std::uint32_t>(xs.size(), 1)));
    }
  });
}

TEST_CASE("rows take a state of a kilobyte", "[transform_rows]") {
  rng random(5);
  with_small_tuning([&] {
    for (const matrix_shape shape : {matrix_shape{70, 3}, {5, 300}, {2, 5000}}) {
      const auto xs = random_values<std::uint8_t>(random, shape.rows * shape.width);
      host_array<std::uint32_t> expected(xs.size());
      for (std::size_t i = 0; i < xs.size(); ++i) {
        const auto* row = &xs[i - i % shape.width];
        expected[i] = static_cast<std::uint32_t>(std::count(row, row + shape.width, xs[i]));
      }
      const on_device<std::uint8_t> in(xs);
      CHECK(writes_exactly(expected, 0, [&](span<std::uint32_t> out) {
        gpu::transform_rows(gpu::reshape(in, shape.rows, shape.width), out,
                            byte_histogram<std::uint32_t>{}, frequency{});
      }));
    }
  });
}

TEST_CASE("softmax is right beside masked logits, and repeats its bits", "[transform_rows]") {
  using bf16 = __nv_bfloat16;
  const on_device<bf16> masked{bf16(-inf), bf16(0.0F), bf16(0.0F)};
  gpu::device_buffer<bf16> halves(3);
  gpu::transform_rows(gpu::reshape(masked, 1, 3), halves, op::logsumexp{}, probability{});
  CHECK(same_elements(to_host(halves), {bf16(0.0F), bf16(0.5F), bf16(0.5F)}));

  rng random(6);
  with_small_tuning([&] {
    for (int trial = 0; trial < (quick ? 8 : 40); ++trial) {
      const matrix_shape shape = draw_shape(random, sizeof(bf16));
      CAPTURE(shape.rows, shape.width);
      host_array<bf16> xs = random_values<bf16>(random, shape.rows * shape.width);
      for (std::size_t i = 0; i < xs.size(); ++i) {
        if (i % shape.width < shape.width / 3) xs[i] = bf16(-inf);
      }
      const on_device<bf16> in(xs);
      gpu::device_buffer<bf16> out(xs.size());
      const auto softmax = [&] {
        gpu::transform_rows(gpu::reshape(in, shape.rows, shape.width), out, op::logsumexp{},
                            probability{});
        return to_host(out);
      };
      const host_array<bf16> got = softmax();
      REQUIRE(same_elements(softmax(), got));
      std::size_t wrong = 0;
      for (std::size_t first = 0; first < xs.size(); first += shape.width) {
        double sum = 0;
        const auto power = [&](std::size_t c) { return std::exp(double{xs[first + c]}); };
        for (std::size_t c = 0; c < shape.width; ++c) sum += power(c);
        for (std::size_t c = 0; c < shape.width; ++c) {
          const double expected = power(c) / sum;
          if (!within(widen(got[first + c]), expected, 1.01 * 0x1p-8 * expected)) ++wrong;
        }
      }
      REQUIRE(wrong == 0);
    }
  });
}

TEST_CASE("transform_rows refuses wrong extents and overlap", "[transform_rows]") {
  using T = std::uint16_t;
  const on_device<T> memory(host_array<T>(64, 7));
  const auto first = [&](std::size_t size) { return memory.view().first(size); };
  const auto last = [&](std::size_t size) { return memory.view().last(size); };
  const auto square = gpu::reshape(first(16), 4, 4);
  const auto run = [](const auto& m, const auto& out) {
    gpu::transform_rows(m, out, ordered_print{}, mix<T>{});
  };
  CHECK_REFUSED(run(square, last(15)), "gpu::transform_rows: out has 15 elements but needs 16");
  CHECK_REFUSED(run(square, gpu::reshape(last(16), 2, 8)),
                "gpu::transform_rows: out has the extent 2 along axis 0, but the matrix has 4");
  CHECK_REFUSED(run(square, memory.view().subspan(1, 16)),
                "gpu::transform_rows: the output overlaps the matrix");

  const auto with_strides = [&](T* start, std::size_t row, std::size_t column) {
    return strided_view<T, 2>(start, {4, 4}, {row, column});
  };
  const auto positions = gpu::reshape(gpu::generate(16, position{}), 4, 4);
  const auto run_zip = [&](const auto& b, const auto& out) {
    gpu::transform_rows(gpu::zip(with_strides(memory.data(), 4, 1), b, positions), out,
                        unordered_print{}, mix_of_three{});
  };
  const auto apart = with_strides(memory.data() + 16, 4, 1);
  CHECK_REFUSED(run_zip(apart, with_strides(memory.data(), 1, 4)),
                "gpu::transform_rows: the output overlaps the matrix");
  CHECK_REFUSED(run_zip(with_strides(memory.data() + 16, 0, 1), apart),
                "gpu::transform_rows: the output overlaps the matrix");
  CHECK_REFUSED(run_zip(apart, with_strides(memory.data() + 32, 3, 1)),
                "gpu::transform_rows: out has the strides 3 and 1");
  CHECK(same_elements(to_host(memory), host_array<T>(64, 7)));

  run(gpu::reshape(first(0), 0, 5), last(0));
  run(gpu::reshape(first(0), 5, 0), last(0));
}
