// Batches of arrays, against a loop of CUB.
#include <gpuprim/batch.cuh>

#include "flat.cuh"

namespace bench {
namespace {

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
      return pass_samples(same_as<op::sum>{}, at.in<float>(), array, at.out<float>(), count);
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

void add_batch_rows(draws& draw) {
  add_batches(draw, "mixed", 4e6, 0.85, 1);
  add_batches(draw, "small", 1e4, 0, 10);
}

}  // namespace bench
