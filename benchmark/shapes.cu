// Segments, rows, columns and batches.
#include <gpuprim/axes.cuh>
#include <gpuprim/batch.cuh>
#include <gpuprim/exact.cuh>
#include <gpuprim/segments.cuh>

#include <memory>

#include "flat.cuh"

namespace bench {
namespace {

constexpr std::size_t total = 64 * MiB;

std::int64_t signed_size(std::size_t size) { return static_cast<std::int64_t>(size); }

// Segments of length(), until they cover `size` elements.
template <class T = float, class Op = op::sum, class Length>
void add_segments(const std::string& name, std::size_t size, double share, Length length) {
  add_row("segments/" + name + " in " + size_name(size) + "/stream", [=]() mutable {
    const auto offsets = std::make_shared<std::vector<int>>(1, 0);
    for (std::size_t at = 0; at < size;) {
      offsets->push_back(static_cast<int>(at = std::min(size, at + length())));
    }
    const auto on_device = std::make_shared<gpu::device_buffer<int>>(*offsets);
    const std::size_t count = offsets->size() - 1;
    using result = gpu::result_t<T, Op>;
    row work;
    work.data = type_facts<T>::data;
    work.bytes_read = size * sizeof(T);
    work.bytes_written = count * sizeof(result);
    work.other_bytes = count * sizeof(int);
    work.target_share = share;
    work.ours = [=, on = stream()](window at) {
      gpu::reduce_segments(gpu::span<T>(at.in<T>(), size), *on_device,
                           gpu::span<result>(at.out<result>(), count), Op{}, on);
    };
    work.is_right = [=](window at) {
      const auto segment = [&](std::int64_t s) {
        return elements{offsets->data()[s], offsets->data()[s + 1] - offsets->data()[s]};
      };
      return are_reductions_of(gpu::span<T>(at.in<T>(), size), segment, Op{}, at.out<result>(),
                               count);
    };
    add_cccl_peers(work, "CUB", algorithm::segment_sums,
                   std::is_same_v<Op, op::sum> ? type_facts<T>::in_cub : std::nullopt, 1,
                   [=](const cccl_run& run, window at) {
                     run({at.in_bytes, at.out_bytes, signed_size(size), on_device->data(),
                          signed_size(count)});
                   });
    return work;
  });
}

// An array of outer x middle x inner, which keeps its middle axis or else only reduces it.
struct box {
  std::size_t outer;
  std::size_t middle;
  std::size_t inner;
  bool keeps_middle;

  std::size_t size() const { return outer * middle * inner; }
  std::size_t results() const { return keeps_middle ? middle : outer * inner; }
  std::string shape(const char* by) const {
    return std::to_string(outer) + by + std::to_string(middle) + by + std::to_string(inner);
  }
  elements of_result(std::int64_t k) const {
    const std::int64_t width = signed_size(inner);
    const std::int64_t plane = signed_size(middle) * width;
    if (keeps_middle) return {k * width, signed_size(outer) * width, 1, width, plane};
    return {k / width * plane + k % width, signed_size(middle), width};
  }
};

template <class T, class Op>
void add_axes(const std::string& group, const std::string& op_name, Op which, box shape,
              double share, double torch_target = 1) {
  const timing clock = shape.size() < total / 2 ? timing::device : timing::stream;
  add_row(group + "/" + op_name + "/" + type_facts<T>::name + "/" + shape.shape("x") + "/" +
              name_of(clock),
          [=] {
            using result = gpu::result_t<T, Op>;
            row work;
            work.clock = clock;
            work.data = type_facts<T>::data;
            work.bytes_read = shape.size() * sizeof(T);
            work.bytes_written = shape.results() * sizeof(result);
            work.target_share = share;
            const std::vector<int> axes =
                shape.keeps_middle ? std::vector<int>{0, 2} : std::vector<int>{1};
            work.ours = [=](window at) {
              const cuda::std::mdspan<T, cuda::std::dextents<std::size_t, 3>> m(
                  at.in<T>(), shape.outer, shape.middle, shape.inner);
              gpu::reduce_axes(m, axes, gpu::span<result>(at.out<result>(), shape.results()), which,
                               stream());
            };
            work.is_right = [=](window at) {
              return are_reductions_of(
                  gpu::span<T>(at.in<T>(), shape.size()),
                  [&](std::int64_t k) { return shape.of_result(k); }, which, at.out<result>(),
                  shape.results());
            };
            work.torch = op_name + (sizeof(T) == 4 ? " float32 " : " bfloat16 ") +
                         shape.shape(",") + (shape.keeps_middle ? " 0,2 " : " 1 ") +
                         std::to_string(torch_target);
            if (group == "rows" && op_name == "sum") {
              add_cccl_peers(work, "CUB", algorithm::row_sums, type_facts<T>::in_cub, 1,
                             [=](const cccl_run& run, window at) {
                               run({at.in_bytes, at.out_bytes, signed_size(shape.size()), nullptr,
                                    signed_size(shape.outer)});
                             });
            }
            return work;
          });
}

box rows_of(std::size_t width, std::size_t size = total) { return {size / width, width, 1, false}; }
box columns_of(std::size_t width, std::size_t size = total) {
  return {1, size / width, width, false};
}

struct negated {
  __device__ float operator()(float x) const { return -x; }
};

struct array_list {
  std::vector<std::size_t> starts{0};

  std::vector<gpu::span<float>> over(float* data) const {
    std::vector<gpu::span<float>> spans;
    for (std::size_t k = 0; k + 1 < starts.size(); ++k) {
      spans.emplace_back(data + starts[k], starts[k + 1] - starts[k]);
    }
    return spans;
  }
};

void add_batches(draws& draw, const std::string& name, double largest, double share,
                 double target) {
  constexpr std::size_t count = 300;
  array_list arrays;
  for (std::size_t k = 0; k < count; ++k) {
    arrays.starts.push_back(arrays.starts.back() + draw.between(64, largest));
  }
  const std::size_t size = arrays.starts.back();
  add_row("batch/sum/300 " + name + " arrays/stream", [=] {
    row work;
    work.bytes_read = size * sizeof(float);
    work.bytes_written = count * sizeof(float);
    work.target_share = share;
    work.ours = [=](window at) {
      gpu::reduce_batch(arrays.over(at.in<float>()), gpu::span<float>(at.out<float>(), count),
                        stream());
    };
    work.is_right = [=](window at) {
      const std::size_t* starts = arrays.starts.data();
      const auto array = [&](std::int64_t k) {
        return elements{signed_size(starts[k]), signed_size(starts[k + 1] - starts[k])};
      };
      return are_reductions_of(gpu::span<float>(at.in<float>(), size), array, op::sum{},
                               at.out<float>(), count);
    };
    add_cccl_peers(work, "a loop of CUB", algorithm::sum, element::f32, target,
                   [=](const cccl_run& run, window at) {
                     for (const gpu::span<float> in : arrays.over(at.in<float>())) {
                       run({in.data(), at.out_bytes, signed_size(in.size())});
                     }
                   });
    return work;
  });
  if (share == 0) return;
  add_row("batch/transform/300 " + name + " arrays/stream", [=] {
    row work;
    work.bytes_read = work.bytes_written = size * sizeof(float);
    work.target_share = share;
    work.ours = [=](window at) {
      gpu::transform_batch(arrays.over(at.in<float>()), arrays.over(at.out<float>()), negated{},
                           stream());
    };
    work.is_right = [=](window at) {
      return fetch(at.out<float>() + size - 1) == -fetch(at.in<float>() + size - 1);
    };
    return work;
  });
}

}  // namespace

void add_shape_rows(draws& draw) {
  const auto add_even = [](std::size_t length, std::size_t size, double share) {
    add_segments("even " + size_name(length), size, share, [=] { return length; });
  };
  for (const std::size_t length : {4U, 32U, 256U, 4096U, 1U << 22U}) add_even(length, total, 0.75);
  for (const double low : {1.0, 8.0, 64.0, 512.0, 4096.0, 32768.0}) {
    add_even(draw.between(low, 8 * low), total, 0.75);
  }
  add_even(draw.between(8, 2000), draw.between(64 * KiB, MiB), 0);
  const std::size_t usual = draw.between(8, 512);
  const std::string of_usual = " of even " + std::to_string(usual);
  const auto always_usual = [=] { return usual; };
  add_segments<double>("f64 sum" + of_usual, total / 2, 0.75, always_usual);
  add_segments<__half>("f16 sum" + of_usual, 2 * total, 0.75, always_usual);
  add_segments<float, op::argmax>("argmax" + of_usual, total, 0.75, always_usual);
  add_segments<float, op::moments>("moments" + of_usual, total, 0.75, always_usual);
  add_segments<float, op::exact_sum>("exact_sum" + of_usual, total, 0.75, always_usual);
  for (const double exponent : {0.5, 1.0, 1.5}) {
    add_segments("power law " + std::to_string(exponent).substr(0, 3), total, 0.7,
                 [=, random = std::mt19937_64(draw.below(1000))]() mutable {
                   const double uniform = std::uniform_real_distribution<>(1e-9, 1)(random);
                   return static_cast<std::size_t>(std::min(std::pow(uniform, -1 / exponent), 4e6));
                 });
  }
  const std::size_t longest = draw.between(10, 1000);
  add_segments("uniform below " + std::to_string(longest), total, 0.7,
               [=]() mutable { return draw.below(longest); });

  for (const std::size_t width : {3U, 32U, 100U, 1000U}) {
    add_axes<float>("rows", "sum", op::sum{}, rows_of(width), 0.9);
  }
  for (const std::size_t width : {3U, 32U, 1000U, 1U << 20U}) {
    add_axes<float>("columns", "sum", op::sum{}, columns_of(width), 0.9);
  }
  for (const double low : {4.0, 10.0, 100.0, 1e3, 1e4, 1e5, 1e6}) {
    add_axes<float>("rows", "sum", op::sum{}, rows_of(draw.between(low, 10 * low)), 0.9);
    add_axes<float>("columns", "sum", op::sum{}, columns_of(draw.between(low, 10 * low)), 0.9);
  }
  add_axes<float>("rows", "sum", op::sum{}, rows_of(draw.between(8, 8000), MiB), 0);
  add_axes<float>("columns", "sum", op::sum{}, columns_of(draw.between(8, 8000), MiB), 0);
  add_axes<float>("middle axis", "sum", op::sum{},
                  {draw.between(100, 200), draw.between(500, 1000), draw.between(500, 1000), false},
                  0.9);
  const auto add_box = [](const std::string& group, std::size_t middle, std::size_t inner,
                          bool keeps_middle) {
    add_axes<float>(group, "sum", op::sum{},
                    {total / 2 / middle / inner + 1, middle, inner, keeps_middle}, 0);
  };
  const std::size_t few = draw.between(2, 16);
  const std::size_t hundreds = draw.between(64, 2000);
  add_box("short middle axis", few, hundreds, false);
  add_box("short last axis", hundreds, few, false);
  const std::size_t channels = draw.between(64, 4096);
  add_box("channels of short runs", channels, draw.between(3, 50), true);
  add_axes<__nv_bfloat16>("rows", "argmax", op::argmax{}, {32, 128256, 1, false}, 0, 5);
  add_axes<__nv_bfloat16>("rows", "argmax", op::argmax{},
                          rows_of(draw.between(100, 1e5), 2 * total), 0.9);
  add_axes<__nv_bfloat16>("columns", "argmax", op::argmax{},
                          columns_of(draw.between(100, 1e5), 2 * total), 0.9);
  add_axes<float>("NCHW", "moments", op::moments{}, {64, 64, 3136, true}, 0, 2.5);
  add_axes<float>("NHWC", "moments", op::moments{}, {1, std::size_t{64} * 3136, 64, false}, 0);

  add_batches(draw, "mixed", 4e6, 0.85, 1);
  add_batches(draw, "small", 1e4, 0, 10);
}

}  // namespace bench
