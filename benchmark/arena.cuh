// Several GiB of random data, through which the calls rotate.
#pragma once

#include <gpuprim/elementwise.cuh>

#include "harness.cuh"

namespace bench {

__host__ __device__ inline std::uint64_t scramble(std::uint64_t x) {  // SplitMix64
  x = (x + 1) * 0x9e3779b97f4a7c15U;
  x = (x ^ x >> 30U) * 0xbf58476d1ce4e5b9U;
  x = (x ^ x >> 27U) * 0x94d049bb133111ebU;
  return x ^ x >> 31U;
}

struct uniform {
  __device__ double operator()(std::int64_t i) const {
    return static_cast<double>(static_cast<std::int64_t>(scramble(static_cast<std::uint64_t>(i)))) *
           0x1p-63;
  }
};

// Random bits under a mask.
struct masked_bits {
  std::uint64_t mask;
  __device__ std::uint64_t operator()(std::int64_t i) const {
    return scramble(static_cast<std::uint64_t>(i)) & mask;
  }
};

template <class F>
struct any_finite {
  __device__ F operator()(std::int64_t i) const {
    const F x = gpu::detail::from_bytes_of<F>(scramble(static_cast<std::uint64_t>(i)));
    return gpu::detail::is_finite(x) ? x : 1;
  }
};

struct unchanged {
  template <class T>
  __device__ T operator()(T x) const {
    return x;
  }
};

class arena {
 public:
  void hold(contents wanted) {
    if (held_ == wanted) return;
    held_ = wanted;
    switch (wanted) {
      case contents::bits: return fill<std::uint64_t>(masked_bits{~std::uint64_t{0}});
      case contents::bools: return fill<std::uint64_t>(masked_bits{0x0101010101010101U});
      case contents::e4m3: return fill<__nv_fp8_e4m3>(uniform{});
      case contents::e5m2: return fill<__nv_fp8_e5m2>(uniform{});
      case contents::f16: return fill<__half>(uniform{});
      case contents::bf16: return fill<__nv_bfloat16>(uniform{});
      case contents::f32: return fill<float>(uniform{});
      case contents::f64: return fill<double>(uniform{});
      case contents::wide_f32: return fill<float>(any_finite<float>{});
      case contents::wide_f64: return fill<double>(any_finite<double>{});
    }
  }

  window next(const row& work) {
    return {advance(in_, in_at_, work.bytes_read), advance(out_, out_at_, work.bytes_written)};
  }

 private:
  using bytes = gpu::device_buffer<unsigned char>;

  template <class T, class F>
  void fill(F value) {
    const gpu::span<T> all{reinterpret_cast<T*>(in_.data()), in_.size() / sizeof(T)};
    gpu::transform(gpu::generate(all.size(), value), all, unchanged{}, stream());
  }

  // The slack leaves room for a row's offsets.
  static unsigned char* advance(bytes& memory, std::size_t& at, std::size_t used) {
    const std::size_t step = gpu::detail::round_up(used + 1024, 1024);
    if (at + step > memory.size()) at = 0;
    return memory.data() + std::exchange(at, at + step);
  }

  bytes in_{std::size_t{9} << 30U};
  bytes out_{std::size_t{3} << 30U};
  std::size_t in_at_ = 0;
  std::size_t out_at_ = 0;
  std::optional<contents> held_;
};

}  // namespace bench
