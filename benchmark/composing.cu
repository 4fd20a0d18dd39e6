// Float8 and 128-bit elements, vectors, and the inputs and outputs that compose.
#include <gpuprim/elementwise.cuh>
#include <gpuprim/segments.cuh>

#include <memory>

#include "axes.cuh"

namespace bench {
namespace {

constexpr double target_share = 0.9;
constexpr std::size_t large = 512 * MiB;  // bytes

row large_row(contents data, std::size_t bytes_read, std::size_t bytes_written = 0) {
  row work;
  work.data = data;
  work.bytes_read = bytes_read;
  work.bytes_written = bytes_written;
  work.target_share = target_share;
  return work;
}

template <class T, int Spans = 1, class Op>
void add_float8_row(draws& draw, const std::string& name, Op which) {
  const flat_input input{draw.between(256 * MiB, large) / Spans, draw.below(16)};
  add_row("composing/" + name + "/" + type_facts<T>::name + "/" + input.name() + "/stream", [=] {
    row work = flat_row<T, Spans>(which, input);
    work.target_share = target_share;
    return work;
  });
}

template <class T>
void add_float8_rows(draws& draw) {
  add_float8_row<T>(draw, "sum", op::sum{});
  add_float8_row<T>(draw, "max", op::max{});
  add_float8_row<T>(draw, "argmax", op::argmax{});
  add_float8_row<T>(draw, "norm2", op::norm2{});
  add_float8_row<T>(draw, "moments", op::moments{});
  add_float8_row<T, 2>(draw, "dot", op::dot{});
}

// Random bits as 128-bit integers. The low words of their sum are those of the low words' sum.
void add_integer128_row() {
  add_row("composing/sum/i128/stream", [] {
    constexpr std::size_t size = large / sizeof(__int128_t);
    row work = large_row(contents::bits, large);
    work.ours = [](window at) {
      gpu::reduce_into<__int128_t>({at.in<__int128_t>(), size}, at.out<__int128_t>(), stream());
    };
    work.is_right = [](window at) {
      return same_as<op::sum>{}(at.in<std::uint64_t>(), {0, size, {{2}}},
                                fetch(at.out<std::uint64_t>()));
    };
    return work;
  });
}

template <class Vector, class T, class Op>
void add_component_row(const std::string& name, Op which) {
  add_row("composing/per_component " + name + "/stream", [=] {
    constexpr std::int64_t count = sizeof(Vector) / sizeof(T);
    constexpr std::size_t size = large / sizeof(Vector);
    using result = gpu::result_t<Vector, decltype(op::per_component(which))>;
    row work = large_row(type_facts<T>::data, size * sizeof(Vector));
    work.ours = [=](window at) {
      gpu::reduce_into<Vector>({at.in<Vector>(), size}, at.out<result>(), op::per_component(which),
                               stream());
    };
    work.is_right = [](window at) {
      return same_as<Op>{}(at.in<T>(), {count - 1, size, {{count}}},
                           fetch(at.out<result>()).back());
    };
    return work;
  });
}

struct doubled {
  __device__ float operator()(float x) const { return 2 * x; }
};

// A small count may cost a few microseconds more than a span that short.
void add_counted_rows(std::size_t count) {
  constexpr std::size_t size = large / sizeof(float);
  const auto add = [=](const std::string& name, std::size_t written, auto run, auto is_right) {
    add_row("composing/counted " + name + "/" + size_name(count) + " of 2^27/device", [=] {
      const auto on_device =
          std::make_shared<gpu::device_buffer<std::size_t>>(std::vector<std::size_t>{count});
      row work = large_row(contents::f32, large, written == 0 ? 0 : large);
      work.clock = timing::device;
      work.gap_bytes = (size - count) * (sizeof(float) + written);
      work.ours = [=](window at) {
        run(gpu::counted(gpu::span<float>(at.in<float>(), size), on_device->data()), at);
      };
      work.is_right = is_right;
      if (count < size / 4) {
        work.target_share = 0;
        const auto known = [=](window at) { run(gpu::span<float>(at.in<float>(), count), at); };
        work.peers.push_back({"a span of that size", known, 1.0 / 3});
      }
      return work;
    });
  };
  add(
      "sum", 0, [](const auto& in, window at) { gpu::reduce_into(in, at.out<float>(), stream()); },
      [=](window at) {
        return same_as<op::sum>{}(at.in<float>(), {0, signed_size(count)}, fetch(at.out<float>()));
      });
  add(
      "transform", sizeof(float),
      [](const auto& in, window at) {
        const auto results = static_cast<std::size_t>(gpu::detail::as_input(in).size);
        gpu::transform(in, gpu::span<float>(at.out<float>(), results), doubled{}, stream());
      },
      [=](window at) {
        return fetch(at.out<float>() + count - 1) == 2 * fetch(at.in<float>() + count - 1);
      });
}

struct double_at {
  const float* in;
  float* out;

  __device__ void operator()(std::int64_t i) const { out[i] = 2 * in[i]; }
};

__global__ void thread_for_each(std::int64_t size, double_at f) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < size) f(i);
}

void add_for_each_row(std::size_t size) {
  add_row("composing/for_each/" + size_name(size) + "/device", [=] {
    row work = large_row(contents::f32, size * sizeof(float), size * sizeof(float));
    work.clock = timing::device;
    work.target_share = 0;
    work.ours = [=](window at) {
      gpu::for_each(size, double_at{at.in<float>(), at.out<float>()}, stream());
    };
    work.is_right = [=](window at) {
      return fetch(at.out<float>() + size - 1) == 2 * fetch(at.in<float>() + size - 1);
    };
    const auto by_hand = [=](window at) {
      gpu::launch(thread_for_each, static_cast<unsigned>(size / 256 + 1), 256, stream(),
                  signed_size(size), double_at{at.in<float>(), at.out<float>()});
    };
    work.peers.push_back({"by hand", by_hand});
    return work;
  });
}

// run(in, out) reduces the rows, or else the columns, of a matrix that starts the window, whose
// last result is checked against `weights`.
template <class T, class Result, class Run, class Weights>
void add_matrix_row(const std::string& name, std::size_t width, bool of_rows, int matrices, Run run,
                    Weights weights) {
  const std::size_t rows = large / sizeof(T) / static_cast<std::size_t>(matrices) / width;
  add_row("composing/" + name + "/" + type_facts<T>::name + "/" + std::to_string(rows) + "x" +
              std::to_string(width) + "/stream",
          [=] {
            const std::size_t results = of_rows ? rows : width;
            row work = large_row(type_facts<T>::data,
                                 static_cast<std::size_t>(matrices) * rows * width * sizeof(T),
                                 results * sizeof(Result));
            work.ours = [=](window at) {
              run(gpu::reshape(gpu::span<const T>(at.in<T>(), rows * width), rows, width),
                  gpu::span<Result>(at.out<Result>(), results));
            };
            work.is_right = [=](window at) {
              const elements first{
                  0, signed_size(of_rows ? width : rows), {{of_rows ? 1 : signed_size(width)}}};
              const auto all = summary_of(at.in<T>(), first, weights(at.in<T>(), rows * width));
              const float got = as_number{}(fetch(at.out<Result>()));
              return std::fabs(got - all.sum.value()) <=
                     all.magnitudes * (sizeof(Result) == 2 ? 0x1p-8 : 0x1p-20);
            };
            return work;
          });
}

struct every {
  std::int64_t step;
  __device__ std::int64_t operator()(std::int64_t i) const { return i * step; }
};

template <class T>
void add_array_rows(std::size_t width) {
  const auto next = [](const auto& m) {
    return std::decay_t<decltype(m)>(m.data_handle() + m.size(), m.extents());
  };
  const auto second = [](const T* first, std::size_t size) { return first + size; };
  add_matrix_row<T, float>(
      "row dots", width, true, 2,
      [=](auto m, auto out) { gpu::reduce_rows(gpu::zip(m, next(m)), out, op::dot{}, stream()); },
      second);
  add_matrix_row<T, float>(
      "column dots", width, false, 2,
      [=](auto m, auto out) {
        gpu::reduce_columns(gpu::zip(m, next(m)), out, op::dot{}, stream());
      },
      second);
  add_matrix_row<T, float>(
      "strided row dots", width, true, 2,
      [=](auto m, auto out) {
        const auto both = gpu::zip(strided(m.data_handle(), m.extents(), {width, 1}),
                                   strided(next(m).data_handle(), m.extents(), {width, 1}));
        gpu::reduce_rows(both, out, op::dot{}, stream());
      },
      second);
  add_matrix_row<T, float>(
      "matrix times vector", width, true, 1,
      [](auto m, auto out) {
        gpu::reduce_rows(gpu::zip(m, strided(m.data_handle(), m.extents(), {0, 1})), out, op::dot{},
                         stream());
      },
      [](const T* first, std::size_t) { return first; });

  add_matrix_row<T, float>(
      "vector times matrix", width, false, 1,
      [](auto m, auto out) {
        const auto first_column = strided(m.data_handle(), m.extents(), {m.extent(1), 0});
        gpu::reduce_columns(gpu::zip(m, first_column), out, op::dot{}, stream());
      },
      [](const T* first, std::size_t) { return first; });

  const auto none = [](const T*, std::size_t) -> const T* { return nullptr; };
  add_matrix_row<T, __nv_bfloat16>(
      "narrowed row sums", width, true, 1,
      [](auto m, auto out) { gpu::reduce_rows(m, gpu::narrowed(out), stream()); }, none);
  add_matrix_row<T, float>(
      "generated offsets", width, true, 1,
      [=](auto m, auto out) {
        gpu::reduce_segments(gpu::span<const T>(m.data_handle(), m.size()),
                             gpu::generate(out.size() + 1, every{signed_size(width)}), out,
                             stream());
      },
      none);
}

}  // namespace

void add_composing_rows(draws& draw) {
  add_float8_rows<__nv_fp8_e4m3>(draw);
  add_float8_rows<__nv_fp8_e5m2>(draw);
  add_integer128_row();
  add_component_row<float3, float>("sum/float3", op::sum{});
  add_component_row<float4, float>("minmax/float4", op::minmax{});
  add_component_row<float3, float>("moments/float3", op::moments{});
  add_component_row<double2, double>("sum/double2", op::sum{});
  add_component_row<__half2, __half>("sum/half2", op::sum{});
  add_component_row<uchar4, std::uint8_t>("sum/uchar4", op::sum{});
  add_component_row<uchar3, std::uint8_t>("max/uchar3", op::max{});
  add_component_row<cuda::std::array<float, 8>, float>("mean/8 floats", op::mean{});
  for (const std::size_t count : {KiB, MiB, draw.between(64 * MiB, 128 * MiB)}) {
    add_counted_rows(count);
    add_for_each_row(count);
  }
  for (const std::size_t width : {std::size_t{4}, std::size_t{128}, draw.between(30, 1000), 4 * KiB,
                                  draw.between(4000, 100000)}) {
    add_array_rows<float>(width);
    add_array_rows<__nv_bfloat16>(width);
  }
}

}  // namespace bench
