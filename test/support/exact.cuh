// What the tests of the exact operators share.
#pragma once

#include <gpuprim/exact.cuh>

#include "reference.cuh"

namespace test {

// Finite values whose exponents spread over `spread` binades from a random one. Some cancel.
template <class T>
host_array<T> spread_values(rng& random, std::size_t size, std::size_t spread) {
  using format = gpu::detail::float_format<T>;
  using bits = typename format::bits;
  constexpr std::size_t top = format::top_exponent - 1;
  const std::size_t lowest = spread >= top ? 0 : pick(random, 0, top - spread);
  const bool cancel = random() % 2 == 0;
  host_array<T> xs(size);
  for (std::size_t i = 0; i < size; ++i) {
    const auto exponent = static_cast<bits>(pick(random, lowest, std::min(lowest + spread, top)));
    const bits value = (static_cast<bits>(random()) & (format::sign | format::fraction)) |
                       exponent << format::fraction_bits;
    const bool mirror = cancel && i > size / 2 + 1;
    xs[i] = gpu::detail::from_bits<T>(mirror ? gpu::detail::bits_of(xs[size - i]) ^ format::sign
                                             : value);
  }
  return xs;
}

// A block keeps the state in shared memory; under `fuse`, each thread keeps its own.
template <class Input, class Op, class F>
void check_both_paths(const Input& in, Op which, F expected) {
  const auto matches = [&](F got) {
    UNSCOPED_INFO(std::hexfloat << got << " for " << expected);
    return std::isnan(expected) ? std::isnan(got) : same_bits(got, expected);
  };
  CHECK(matches(gpu::reduce(in, which)));
  CHECK(matches(gpu::get<0>(gpu::reduce(in, gpu::op::fuse(which)))));
}

}  // namespace test
