// An operator whose order matters, as a user would write it, and its check.
#pragma once

#include "check.cuh"

namespace bench {

// x -> scale * x + shift
struct affine {
  std::uint32_t scale;
  std::uint32_t shift;
};
GPUPRIM_BENCH_TYPE(affine, "affine", bits, std::nullopt);

struct compose {
  __host__ __device__ affine operator()(affine left, affine right) const {
    return {right.scale * left.scale, right.scale * left.shift + right.shift};
  }
};

// One step of a polynomial hash.
struct hash_step {
  __host__ __device__ affine operator()(std::int32_t x) const {
    return {0x01000193U, static_cast<std::uint32_t>(x)};
  }
};
inline auto ordered_hash() { return op::map(hash_step{}, op::fold(affine{1, 0}, compose{})); }

template <class Image = as_number>
struct check_chain {
  struct so_far {
    affine map{1, 0};
    __host__ __device__ void append(const so_far& later) { map = compose{}(map, later.map); }
  };
  template <class T>
  struct add_map {
    const T* xs;
    __device__ void operator()(so_far& chain, std::int64_t place, std::int64_t) const {
      chain.append({Image{}(xs[place])});
    }
  };

  template <class T>
  bool operator()(const T* xs, elements which, affine got, const T* = nullptr) const {
    const affine expected = facts_about<so_far>(which, add_map<T>{xs}).map;
    return got.scale == expected.scale && got.shift == expected.shift;
  }
};

}  // namespace bench
