// Operators, written as a user would, that expose any slip of the engine.
#pragma once

#include <gpuprim/operators.cuh>

namespace test {

struct print {
  std::uint64_t hash;
  std::uint64_t power;

  bool operator==(const print& other) const { return hash == other.hash && power == other.power; }
};

// A hash of every element with its index and, if Ordered, of their order. A lost, repeated,
// misplaced or invented element changes it.
template <bool Ordered>
struct fingerprint {
  static constexpr bool commutative = !Ordered;

  __host__ __device__ print identity() const { return {0, 1}; }
  template <class T>
  __host__ __device__ void absorb(print& s, const T& x, std::int64_t index) const {
    std::uint64_t bits[(sizeof(T) + 7) / 8] = {};
    memcpy(bits, &x, sizeof(T));
    auto hash = static_cast<std::uint64_t>(index) + 1;
    for (const std::uint64_t word : bits) {
      hash = (hash * 0x9e3779b97f4a7c15U + word) * 0xbf58476d1ce4e5b9U;
    }
    s = merge(s, {hash ^ hash >> 29U, Ordered ? 0x100000001b3U : 1U});
  }
  __host__ __device__ print merge(print left, print right) const {
    return {left.hash * right.power + right.hash, left.power * right.power};
  }
  __host__ __device__ print finish(print s) const { return s; }

  // The plain loop that the GPU must agree with.
  template <class Elements>
  print of(const Elements& xs, std::int64_t first_index = 0) const {
    print s = identity();
    for (const auto& x : xs) absorb(s, x, first_index++);
    return s;
  }
};

using ordered_print = fingerprint<true>;
using unordered_print = fingerprint<false>;

// ordered_print with a state too large for the paths that keep one for each element.
struct padded_print : ordered_print {
  struct state : print {
    std::uint64_t padding;
  };

  __device__ state identity() const { return {ordered_print::identity(), 0}; }
  __device__ state merge(state left, state right) const {
    return {ordered_print::merge(left, right), 0};
  }
};

// A state of a kilobyte or two.
template <class Count>
struct byte_histogram {
  struct counts {
    Count of[256];
  };
  static constexpr bool commutative = true;

  __device__ counts identity() const { return {}; }
  __device__ void absorb(counts& s, std::uint8_t x, std::int64_t) const { ++s.of[x]; }
  __device__ counts merge(counts left, const counts& right) const {
    for (int k = 0; k < 256; ++k) left.of[k] += right.of[k];
    return left;
  }
  __device__ counts finish(const counts& s) const { return s; }
};

// x -> scale * x + shift
struct affine {
  std::uint32_t scale;
  std::uint32_t shift;
};

// The left map first, then the right.
struct compose {
  __host__ __device__ affine operator()(affine left, affine right) const {
    return {right.scale * left.scale, right.scale * left.shift + right.shift};
  }
};

// The low halves of ordered_print, for the paths that only small states take.
struct short_print {
  __device__ affine identity() const { return {1, 0}; }
  template <class T>
  __device__ void absorb(affine& s, const T& x, std::int64_t index) const {
    print one = ordered_print{}.identity();
    ordered_print{}.absorb(one, x, index);
    s = merge(s, {static_cast<std::uint32_t>(one.power), static_cast<std::uint32_t>(one.hash)});
  }
  __device__ affine merge(affine left, affine right) const { return compose{}(left, right); }
  __device__ affine finish(affine s) const { return s; }
};

// A sink's function that shows whether each result came exactly once.
template <class Result>
struct counting_store {
  Result* results;
  std::uint32_t* times;

  __device__ void operator()(std::int64_t i, const Result& result) const {
    results[i] = result;
    gpu::detail::atomic_add(times + i, 1U);
  }
};

// An element of so many bytes.
template <class Part, std::size_t Count>
struct record {
  Part part[Count];
};

}  // namespace test
