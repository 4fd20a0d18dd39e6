// An array of any layout, whose reductions over axes are checked against plain loops.
#pragma once

#include <gpuprim/axes.cuh>

#include <numeric>

#include "reference.cuh"

namespace test {

template <std::size_t Rank>
using extents = cuda::std::dextents<std::size_t, Rank>;

template <class T, std::size_t Rank>
auto strided_view(T* first, cuda::std::array<std::size_t, Rank> extent,
                  cuda::std::array<std::size_t, Rank> stride) {
  return cuda::std::mdspan<T, extents<Rank>, cuda::std::layout_stride>(
      first, {extents<Rank>(extent), stride});
}

// Row-major; or in any order and some of them padded; or also some of them zero.
enum class strides { dense, any, broadcast };

template <class T, std::size_t Rank = 4>
struct strided_array {
  using indices = cuda::std::array<std::size_t, Rank>;

  indices extent;
  indices stride{};
  host_array<T> xs;
  on_device<T> in;

  strided_array(rng& random, indices shape, strides kind)
      : extent(shape),
        xs(random_values<T>(random, lay_out(random, kind))),
        in(xs, random() % 3 == 0 ? 1 : 0) {}

  std::size_t lay_out(rng& random, strides kind) {
    const bool dense = kind == strides::dense;
    indices order{};
    std::iota(order.rbegin(), order.rend(), 0);
    if (!dense) std::shuffle(order.begin(), order.end(), random);
    std::size_t reach = 1;
    for (const std::size_t d : order) {
      if (kind == strides::broadcast && random() % 4 == 0) continue;
      stride[d] = reach + (!dense && random() % 4 == 0 ? pick(random, 1, 4) : 0);
      reach = stride[d] * std::max<std::size_t>(extent[d], 1);
    }
    return reach;
  }

  auto view() const { return strided_view(in.data(), extent, stride); }

  std::size_t size() const {
    return std::accumulate(extent.begin(), extent.end(), std::size_t{1}, std::multiplies{});
  }

  // Of element i, in row-major order.
  std::size_t offset_of(std::size_t i) const {
    std::size_t offset = 0;
    for (std::size_t d = Rank; d-- > 0; i /= extent[d]) offset += i % extent[d] * stride[d];
    return offset;
  }

  // Whether the device now has these elements, in row-major order, and its padding as it was.
  bool holds(const host_array<T>& elements) const {
    host_array<T> expected = xs;
    for (std::size_t i = 0; i < elements.size(); ++i) expected[offset_of(i)] = elements[i];
    return same_elements(to_host(in), expected);
  }

  template <class... Ops>
  void check(const std::vector<int>& axes, Ops... ops) const {
    check_array(view(), [&](std::size_t i) { return xs[offset_of(i)]; }, axes, ops...);
  }

  // For any array of these extents, of which element(i) gives each in row-major order.
  template <class Array, class Element, class... Ops>
  void check_array(const Array& m, const Element& element, const std::vector<int>& axes,
                   Ops... ops) const {
    const std::vector<std::size_t> sizes(extent.begin(), extent.end());
    const std::vector<std::size_t> steps(stride.begin(), stride.end());
    CAPTURE(sizes, steps, axes);
    const auto groups = gather(element, axes);
    const auto check_one = [&](auto which) {
      using value_type = typename Array::value_type;
      gpu::device_buffer<gpu::result_t<value_type, decltype(which)>> out(groups.size());
      gpu::reduce_axes(m, axes, out, which);
      const auto results = to_host(out);
      std::size_t k = 0;
      while (k < groups.size() && agrees(which, groups[k].view(), results[k])) ++k;
      CHECK(k == groups.size());  // or else the first wrong result
    };
    (check_one(ops), ...);
  }

  // Each result's elements, in row-major order.
  template <class Element>
  auto gather(const Element& element, const std::vector<int>& axes) const {
    cuda::std::array<bool, Rank> reduced{};
    for (const int axis : axes) reduced[static_cast<std::size_t>(axis)] = true;
    std::size_t results = 1;
    for (std::size_t d = 0; d < Rank; ++d) results *= reduced[d] ? 1 : extent[d];
    std::vector<host_array<decltype(element(0))>> groups(results);
    for (std::size_t i = 0, count = size(); i < count; ++i) {
      std::size_t result = 0;
      for (std::size_t d = Rank, rest = i, step = 1; d-- > 0; rest /= extent[d]) {
        if (!reduced[d]) result += rest % extent[d] * std::exchange(step, step * extent[d]);
      }
      groups[result].push_back(element(i));
    }
    return groups;
  }
};

}  // namespace test
