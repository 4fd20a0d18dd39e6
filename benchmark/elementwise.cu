// add, transform, and block_reduce and warp_reduce inside a kernel.
#include <gpuprim/block.cuh>
#include <gpuprim/elementwise.cuh>

#include "block_workload.cuh"
#include "flat.cuh"

namespace bench {
namespace {

template <class T>
double value_at(const T* on_device) {
  return as_number{}(fetch(on_device));
}

struct offsets {
  std::size_t a;
  std::size_t b;
  std::size_t out;
};

template <class T>
void add_addition(std::size_t size, offsets skip, double target, double share) {
  const std::string name = std::string("add/") + type_facts<T>::name + "/" + size_name(size) + "+" +
                           std::to_string(skip.a) + "," + std::to_string(skip.b) + "," +
                           std::to_string(skip.out) + "/stream";
  const auto a = [=](window at) { return gpu::span<T>(at.in<T>() + skip.a, size); };
  const auto b = [=](window at) {
    return gpu::span<T>(at.in<T>() + gpu::detail::round_up(size, 128) + skip.b, size);
  };
  const auto out = [=](window at) { return gpu::span<T>(at.out<T>() + skip.out, size); };
  add_row(name, [=] {
    row work;
    work.data = type_facts<T>::data;
    work.bytes_read = 2 * size * sizeof(T);
    work.bytes_written = size * sizeof(T);
    work.target_share = share;
    work.ours = [=, on = stream()](window at) { gpu::add(a(at), b(at), out(at), on); };
    work.is_right = [=](window at) {
      const auto right_at = [&](std::size_t i) {
        const double error = value_at(&a(at)[i]) + value_at(&b(at)[i]) - value_at(&out(at)[i]);
        return std::fabs(std::fmod(error, 256)) < 1e-3;  // integers wrap
      };
      return right_at(0) && right_at(size / 3) && right_at(size - 1);
    };
    add_cccl_peers(work, "CUB", algorithm::add, type_facts<T>::in_cub, target,
                   [=](const cccl_run& run, window at) {
                     run({a(at).data(), out(at).data(), signed_size(size), b(at).data()});
                   });
    return work;
  });
}

struct halved {
  template <class T>
  __device__ float operator()(T x) const {
    return 0.5F * static_cast<float>(x);
  }
};

template <class From, class To>
void add_conversion(std::size_t size, std::size_t skip) {
  add_row(std::string("transform/") + type_facts<From>::name + " to " + type_facts<To>::name + "/" +
              flat_input{size, skip}.name() + "/stream",
          [=] {
            row work;
            work.data = type_facts<From>::data;
            work.bytes_read = size * sizeof(From);
            work.bytes_written = size * sizeof(To);
            work.target_share = 0.9;
            work.ours = [=](window at) {
              gpu::transform(gpu::span<From>(at.in<From>() + skip, size),
                             gpu::span<To>(at.out<To>(), size), halved{}, stream());
            };
            work.is_right = [=](window at) {
              return std::fabs(value_at(at.in<From>() + skip + size - 1) / 2 -
                               value_at(at.out<To>() + size - 1)) < 1e-3;
            };
            return work;
          });
}

struct scan_in_block {
  __device__ float operator()(float x) const { return use_all(gpu::block_scan(x)); }
};

template <int Width>
struct scan_in_warp {
  __device__ float operator()(float x) const { return use_all(gpu::warp_scan<Width>(x)); }
};

struct reduce_in_block {
  __device__ float operator()(float x) const { return gpu::block_reduce(x); }
};

template <int Width>
struct reduce_in_warp {
  __device__ float operator()(float x) const { return gpu::warp_reduce<Width>(x); }
};

// Each `group` of threads reduces together.
template <class Reduce>
void add_collective_row(const std::string& name, algorithm in_cub, unsigned group, unsigned threads,
                        unsigned size) {
  add_row(name + "/" + std::to_string(size / threads) + " blocks of " + std::to_string(threads) +
              "/device",
          [=] {
            row work;
            work.clock = timing::device;
            work.bytes_read = work.bytes_written = size * sizeof(float);
            work.ours = [=](window at) {
              gpu::launch(block_workload<Reduce>, size / threads, threads, stream(), at.in<float>(),
                          at.out<float>());
            };
            work.is_right = [=](window at) {
              // The rounds converge.
              const float sum = fetch(at.out<float>()) * (1 - static_cast<float>(group) * 0x1p-12F);
              return same_as<op::sum>{}(at.in<float>(), {0, group}, sum);
            };
            add_cccl_peers(work, "CUB", in_cub, element::f32, 1,
                           [=](const cccl_run& run, window at) {
                             run({at.in_bytes, at.out_bytes, size, nullptr, group});
                           });
            return work;
          });
}

template <int Width>
void add_warp_rows() {
  for (const unsigned size : {64U * 256U, unsigned{MiB}}) {
    add_collective_row<reduce_in_warp<Width>>("warp_reduce/" + std::to_string(Width) + " lanes",
                                              algorithm::warp_workload, Width, 256, size);
    add_collective_row<scan_in_warp<Width>>("warp_scan/" + std::to_string(Width) + " lanes",
                                            algorithm::warp_scan_workload, Width, 256, size);
  }
}

}  // namespace

void add_elementwise_rows(draws& draw) {
  for (const std::size_t size : {KiB, 64 * KiB}) add_addition<float>(size, {}, 1.1, 0);
  for (const std::size_t size : {MiB, 16 * MiB, 256 * MiB, draw.between(MiB, 64 * MiB)}) {
    add_addition<float>(size, {}, 0.99, 0);
  }
  const auto skip = [&] { return offsets{draw.below(16), draw.below(16), draw.below(16)}; };
  add_addition<float>(draw.between(64 * MiB, 128 * MiB), {1, 2, 3}, 0.99, 0.9);
  add_addition<double>(draw.between(32 * MiB, 64 * MiB), skip(), 0.99, 0.9);
  add_addition<__half>(draw.between(128 * MiB, 256 * MiB), skip(), 0.99, 0.9);
  add_addition<std::uint8_t>(256 * MiB, {}, 0.99, 0.9);
  add_addition<std::uint8_t>(draw.between(256 * MiB, 512 * MiB), skip(), 0.99, 0.9);
  add_conversion<float, __half>(draw.between(128 * MiB, 256 * MiB), draw.below(4));
  add_conversion<std::uint8_t, float>(draw.between(128 * MiB, 256 * MiB), draw.below(16));
  add_conversion<__half, __half>(draw.between(128 * MiB, 256 * MiB), draw.below(8));

  // Few blocks show the latency, and many the throughput.
  for (const unsigned threads : {32U, 64U, 128U, 256U, 512U, 1024U}) {
    for (const unsigned size : {64 * threads, unsigned{MiB}}) {
      add_collective_row<reduce_in_block>("block_reduce", algorithm::block_workload, threads,
                                          threads, size);
      add_collective_row<scan_in_block>("block_scan", algorithm::block_scan_workload, threads,
                                        threads, size);
    }
  }
  add_warp_rows<8>();
  add_warp_rows<32>();
}

}  // namespace bench
