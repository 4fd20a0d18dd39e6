// The layout of an array, and the axes to reduce.
#pragma once

#include <algorithm>
#include <numeric>
#include <ranges>

#include "summary.cuh"

namespace bench {

struct axis {
  std::size_t extent;
  bool is_reduced = false;
  std::size_t stride = 0;
};

struct array_shape {
  std::vector<axis> axes;

  // In row-major order.
  static array_shape dense(std::vector<axis> axes) {
    std::size_t stride = 1;
    for (axis& along : std::views::reverse(axes)) {
      along.stride = std::exchange(stride, stride * along.extent);
    }
    return {axes};
  }

  std::size_t volume(bool reduced) const {
    std::size_t product = 1;
    for (const axis& along : axes) product *= along.is_reduced == reduced ? along.extent : 1;
    return product;
  }
  std::size_t results() const { return volume(false); }
  std::size_t size() const { return volume(false) * volume(true); }

  // Elements from the first to the last, padding included.
  std::size_t reach() const {
    std::size_t last = 0;
    for (const axis& along : axes) last += (along.extent - 1) * along.stride;
    return last + 1;
  }

  // Of the 32-byte sectors that hold an element, if the array starts at one.
  std::size_t sector_bytes(std::size_t element_bytes) const {
    constexpr std::size_t sector = 32;
    std::vector<axis> sorted = axes;
    std::sort(sorted.begin(), sorted.end(), [](axis a, axis b) { return a.stride < b.stride; });
    std::size_t piece = element_bytes;  // in which no gap has room for a sector
    std::size_t pieces = 1;
    std::size_t alignment = sector;  // of their starts
    for (const axis& along : sorted) {
      const std::size_t pitch = along.stride * element_bytes;
      if (pieces == 1 && pitch < piece + sector) {
        piece += (along.extent - 1) * pitch;
      } else if (along.extent > 1) {
        pieces *= along.extent;
        alignment = std::gcd(alignment, pitch);
      }
    }
    return pieces * (gpu::detail::round_up(piece, alignment) + sector - alignment);
  }

  std::vector<int> reduced_axes() const {
    std::vector<int> reduced;
    for (std::size_t d = 0; d < axes.size(); ++d) {
      if (axes[d].is_reduced) reduced.push_back(static_cast<int>(d));
    }
    return reduced;
  }

  elements of_result(std::int64_t k) const { return along(true, along(false, 0).place_of(k)); }

  std::string list(std::size_t axis::* field, const char* between, const char* reduced = "") const {
    std::string text;
    for (const axis& along : axes) {
      text += (text.empty() ? "" : between) + std::to_string(along.*field);
      if (along.is_reduced) text += reduced;
    }
    return text;
  }
  std::string name() const {
    return "[" + list(&axis::extent, ",", "r") + "] by " + list(&axis::stride, ",");
  }

  template <class T>
  std::string for_torch(const std::string& op_name, double target) const {
    std::string reduced;
    for (const int d : reduced_axes()) reduced += (reduced.empty() ? "" : ",") + std::to_string(d);
    return op_name + " " + type_facts<T>::name + " " + list(&axis::extent, ",") + " " +
           list(&axis::stride, ",") + " " + reduced + " " + std::to_string(target);
  }

 private:
  elements along(bool reduced, std::int64_t first) const {
    elements all{first, static_cast<std::int64_t>(volume(reduced))};
    elements::loop* loop = all.loops;
    for (const axis& next : std::views::reverse(axes)) {
      if (next.is_reduced != reduced) continue;
      *loop++ = {static_cast<std::int64_t>(next.stride), static_cast<std::int64_t>(next.extent)};
    }
    return all;
  }
};

}  // namespace bench
