// Softmax, layer norm and float8 quantisation, beside PyTorch and a hand-written kernel.
#include <gpuprim/transform_rows.cuh>

#include <memory>

#include "arena.cuh"
#include "axes.cuh"

namespace bench {
namespace {

using bf16 = __nv_bfloat16;
using float8 = __nv_fp8_e4m3;

struct matrix {
  std::size_t rows;
  std::size_t width;

  std::size_t size() const { return rows * width; }
  cuda::std::dextents<std::size_t, 2> extents() const {
    return cuda::std::dextents<std::size_t, 2>(rows, width);
  }
};

using strides = cuda::std::array<std::size_t, 2>;

template <class T>
std::vector<double> fetch_numbers(const T* on_device, std::size_t count, std::size_t stride = 1) {
  std::vector<T> xs((count - 1) * stride + 1);
  gpu::throw_on_error(cudaStreamSynchronize(stream()), "benchmark");
  gpu::throw_on_error(cudaMemcpy(xs.data(), on_device, xs.size() * sizeof(T), cudaMemcpyDefault),
                      "benchmark");
  std::vector<double> numbers(count);
  for (std::size_t i = 0; i < count; ++i) numbers[i] = static_cast<float>(xs[i * stride]);
  return numbers;
}

// expect(xs) turns a row into what should be written for it, within so much of each value.
template <class T, class Written, class Expect>
row matrix_row(matrix shape, double tolerance, Expect expect, std::optional<strides> given = {}) {
  const std::size_t pitch = given ? (*given)[0] : shape.width;
  const std::size_t step = given ? (*given)[1] : 1;
  const std::size_t reach = std::max(shape.rows * pitch, shape.width * step);
  row work;
  work.clock = timing::device;
  work.data = type_facts<T>::data;
  work.bytes_read = reach * sizeof(T);
  work.bytes_written = reach * sizeof(Written);
  work.gap_bytes = (reach - shape.size()) * (sizeof(T) + sizeof(Written));
  work.is_right = [=](window at) {
    for (const std::size_t r : {std::size_t{0}, shape.rows / 3, shape.rows - 1}) {
      std::vector<double> expected = fetch_numbers(at.in<T>() + r * pitch, shape.width, step);
      expect(expected);
      const auto got = fetch_numbers(at.out<Written>() + r * pitch, shape.width, step);
      double largest = 0;
      for (const double y : expected) largest = std::max(largest, std::fabs(y));
      for (std::size_t c = 0; c < shape.width; ++c) {
        const double scale = std::fabs(expected[c]) + largest / 100;
        if (!(std::fabs(got[c] - expected[c]) <= tolerance * scale)) return false;
      }
    }
    return true;
  };
  return work;
}

template <class T>
auto input_of(window at, matrix shape) {
  return gpu::reshape(gpu::span<const T>(at.in<T>(), shape.size()), shape.rows, shape.width);
}
template <class T>
gpu::span<T> output_of(window at, matrix shape) {
  return {at.out<T>(), shape.size()};
}

// What a row must reach: a share of a copy's speed, and a multiple of PyTorch's. Either may be 0.
struct targets {
  double share;
  double over_torch;
};

template <class T, class Make>
void add_matrix_row(const std::string& prefix, const std::string& name, matrix shape, targets goal,
                    Make make) {
  const std::string rows = std::to_string(shape.rows);
  const std::string width = std::to_string(shape.width);
  const std::string type = type_facts<T>::name;
  add_row(prefix + name + "/" + type + "/" + rows + "x" + width + "/device", [=] {
    row work = make();
    work.target_share = goal.share;
    if (goal.over_torch > 0) {
      work.torch = name + " " + type + " " + rows + "," + width + " " + width + ",1 1 " +
                   std::to_string(goal.over_torch);
    }
    return work;
  });
}

struct probability {
  template <class T>
  __device__ float operator()(T x, float log_total) const {
    return expf(static_cast<float>(x) - log_total);
  }
};

void to_softmax(std::vector<double>& xs) {
  double sum = 0;
  for (double& x : xs) sum += x = std::exp(x);
  for (double& x : xs) x /= sum;
}

template <class T>
void add_softmax(const std::string& prefix, matrix shape, targets goal) {
  add_matrix_row<T>(prefix, "softmax", shape, goal, [=] {
    row work = matrix_row<T, T>(shape, 0x1p-7, to_softmax);
    work.ours = [=](window at) {
      gpu::transform_rows(input_of<T>(at, shape), output_of<T>(at, shape), op::logsumexp{},
                          probability{}, stream());
    };
    return work;
  });
}

void add_strided_softmax(const std::string& name, matrix shape, strides steps, double share) {
  add_matrix_row<bf16>("", name + " softmax", shape, {share, 0}, [=] {
    row work = matrix_row<bf16, bf16>(shape, 0x1p-7, to_softmax, steps);
    work.ours = [=](window at) {
      gpu::transform_rows(strided(at.in<bf16>(), shape.extents(), steps),
                          strided(at.out<bf16>(), shape.extents(), steps), op::logsumexp{},
                          probability{}, stream());
    };
    return work;
  });
}

// Rows that start at cache lines, as those of a padded vocabulary do.
void add_padded_softmax(matrix shape) {
  add_strided_softmax("padded", shape, {gpu::detail::round_up(shape.width, 64), 1}, 0.85);
}

struct larger_of_two {
  __device__ float operator()(bf16 x, bf16 below) const {
    return fmaxf(__bfloat162float(x), __bfloat162float(below) - 2);
  }
  __device__ float operator()(bf16 x, bf16 below, float log_total) const {
    return expf((*this)(x, below) - log_total);
  }
};

// The second matrix is read, but changes no result.
void add_zipped_softmax(matrix shape) {
  add_matrix_row<bf16>("", "zipped softmax", shape, {0.9, 0}, [=] {
    row work = matrix_row<bf16, bf16>(shape, 0x1p-7, to_softmax);
    work.bytes_read *= 2;
    work.ours = [=](window at) {
      const window second{at.in_bytes + shape.size() * sizeof(bf16), nullptr};
      gpu::transform_rows(gpu::zip(input_of<bf16>(at, shape), input_of<bf16>(second, shape)),
                          output_of<bf16>(at, shape), op::map(larger_of_two{}, op::logsumexp{}),
                          larger_of_two{}, stream());
    };
    return work;
  });
}

constexpr float epsilon = 1e-5F;

template <class T>
struct normalised {
  const T* weights;
  const T* biases;

  __device__ float operator()(T x, const gpu::statistics<float>& of_row, std::int64_t,
                              std::int64_t column) const {
    const float standard =
        (static_cast<float>(x) - of_row.mean) * rsqrtf(of_row.variance + epsilon);
    return standard * static_cast<float>(weights[column]) + static_cast<float>(biases[column]);
  }
};

struct first_of_three {
  __device__ bf16 operator()(bf16 x, bf16, bf16) const { return x; }
};

struct normalised_by_members {
  __device__ float operator()(bf16 x, bf16 weight, bf16 bias,
                              const gpu::statistics<float>& of_row) const {
    return normalised<bf16>{&weight, &bias}(x, of_row, 0, 0);
  }
};

// The weights come by their column, or else as broadcast members of a zip.
template <class T, bool ByZip = false>
void add_layer_norm(const std::string& prefix, matrix shape, targets goal) {
  add_matrix_row<T>(prefix, ByZip ? "zipped layer_norm" : "layer_norm", shape, goal, [=] {
    const auto parameters = std::make_shared<gpu::device_buffer<T>>(2 * shape.width);
    gpu::transform(gpu::generate(parameters->size(), uniform{}), *parameters, unchanged{},
                   stream());
    const auto known = fetch_numbers(parameters->data(), parameters->size());
    row work = matrix_row<T, T>(shape, 0x1p-7, [=](std::vector<double>& xs) {
      const auto n = static_cast<double>(xs.size());
      double mean = 0;
      double variance = epsilon;
      for (const double x : xs) mean += x / n;
      for (const double x : xs) variance += (x - mean) * (x - mean) / n;
      for (std::size_t c = 0; c < xs.size(); ++c) {
        xs[c] = (xs[c] - mean) / std::sqrt(variance) * known[c] + known[xs.size() + c];
      }
    });
    work.ours = [=](window at) {
      const normalised<T> f{parameters->data(), parameters->data() + shape.width};
      if constexpr (ByZip) {
        const auto all =
            gpu::zip(input_of<T>(at, shape), strided(f.weights, shape.extents(), {0, 1}),
                     strided(f.biases, shape.extents(), {0, 1}));
        gpu::transform_rows(all, output_of<T>(at, shape), op::map(first_of_three{}, op::moments{}),
                            normalised_by_members{}, stream());
      } else {
        gpu::transform_rows(input_of<T>(at, shape), output_of<T>(at, shape), op::moments{}, f,
                            stream());
      }
    };
    return work;
  });
}

constexpr float largest_float8 = 448;
constexpr float least_peak = 1e-10F;

struct magnitude {
  __device__ float operator()(bf16 x) const { return fabsf(__bfloat162float(x)); }
};

struct quantised {
  float* scales;

  __device__ float operator()(bf16 x, float peak, std::int64_t group, std::int64_t column) const {
    const float scale = fmaxf(peak, least_peak) * (1 / largest_float8);
    if (column == 0) scales[group] = scale;
    return __bfloat162float(x) * (1 / scale);
  }
};

// The same by hand, for groups of 128: eight lanes take one, with 16 elements each.
__global__ void quantise_by_hand(const uint4* __restrict__ in, uint4* __restrict__ out,
                                 float* __restrict__ scales) {
  const std::size_t thread = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const uint4 loaded[2] = {in[2 * thread], in[2 * thread + 1]};
  const auto* pairs = reinterpret_cast<const __nv_bfloat162*>(loaded);
  __nv_bfloat162 peaks = __habs2(pairs[0]);
  for (int k = 1; k < 8; ++k) peaks = __hmax2(peaks, __habs2(pairs[k]));
  float peak = fmaxf(__low2float(peaks), __high2float(peaks));
  for (int bits = 1; bits < 8; bits *= 2) peak = fmaxf(peak, __shfl_xor_sync(~0U, peak, bits));
  const float scale = fmaxf(peak, least_peak) * (1 / largest_float8);
  if (thread % 8 == 0) scales[thread / 8] = scale;
  uint4 packed;
  for (int k = 0; k < 8; ++k) {
    const float2 both{__low2float(pairs[k]) * (1 / scale), __high2float(pairs[k]) * (1 / scale)};
    reinterpret_cast<__nv_fp8x2_e4m3*>(&packed)[k] = __nv_fp8x2_e4m3(both);
  }
  out[thread] = packed;
}

void add_quantisation(std::size_t groups) {
  const matrix shape{groups, 128};
  add_matrix_row<bf16>("", "quantise", shape, {}, [=] {
    row work = matrix_row<bf16, float8>(shape, 0x1p-4, [](std::vector<double>& xs) {
      double peak = least_peak;
      for (const double x : xs) peak = std::max(peak, std::fabs(x));
      for (double& x : xs) x *= largest_float8 / peak;
    });
    work.bytes_written += groups * sizeof(float);
    const auto scales = [=](window at) {
      return reinterpret_cast<float*>(at.out_bytes + shape.size());
    };
    work.ours = [=](window at) {
      gpu::transform_rows(input_of<bf16>(at, shape), output_of<float8>(at, shape),
                          op::map(magnitude{}, op::max{}), quantised{scales(at)}, stream());
    };
    const auto by_hand = [=](window at) {
      gpu::launch(quantise_by_hand, static_cast<unsigned>(groups / 32), 256, stream(),
                  at.in<uint4>(), at.out<uint4>(), scales(at));
    };
    work.peers.push_back({"by hand", by_hand});
    return work;
  });
}

}  // namespace

void add_transform_rows_rows(draws& draw) {
  for (const matrix shape : {matrix{524288, 128}, {16384, 4096}, {512, 128256}, {4096, 50257}}) {
    add_softmax<bf16>("", shape, {0.85, 1});
    add_layer_norm<bf16>("", shape, {0.85, 1});
    add_padded_softmax(shape);
    add_zipped_softmax(shape);
    add_layer_norm<bf16, true>("", shape, {0.85, 0});
  }
  add_padded_softmax({131072, 1001});
  for (const matrix shape : {matrix{1 << 20, 21}, {8192, 4096}}) {
    add_strided_softmax("column-major", shape, {1, shape.rows}, 0.5);
  }
  add_softmax<bf16>("", {8, 128256}, {0, 2});
  for (const matrix shape : {matrix{64, 1000},
                             {32, 4096},
                             {2048, 768},
                             {8192, 1024},
                             {4, 50257},
                             {256, 77},
                             {1, 262144}}) {
    add_softmax<bf16>("", shape, {0, 1});
    add_layer_norm<float>("", shape, {0, 1});
  }
  for (const std::size_t groups : {4 * KiB, 512 * KiB, 32 * draw.between(32 * KiB, 128 * KiB)}) {
    add_quantisation(groups);
  }
}

// One width from each factor of four, up to that of the whole input.
void add_transform_rows_cliffs(draws& draw) {
  const auto shape_from = [&](double least, std::size_t element_bytes) {
    std::size_t width = draw.between(least, 4 * least);
    if (width > 8 && draw.one_in(2)) width -= width % 8;
    return matrix{std::max<std::size_t>(256 * MiB / element_bytes / width, 1), width};
  };
  for (unsigned bits = 0; bits <= 24; bits += 2) {
    const double least = 1U << bits;
    add_softmax<bf16>("cliffs/", shape_from(least, sizeof(bf16)), {0.85, 1});
    add_softmax<float>("cliffs/", shape_from(least, sizeof(float)), {0.85, 1});
    if (bits > 16) continue;  // the weights would leave L2
    add_layer_norm<bf16>("cliffs/", shape_from(least, sizeof(bf16)), {0.85, 1});
    add_layer_norm<float>("cliffs/", shape_from(least, sizeof(float)), {0.85, 1});
  }
}

}  // namespace bench
