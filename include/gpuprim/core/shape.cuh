// The extents and strides of an array, and nested loops over them.
#pragma once

#include <gpuprim/core/utility.cuh>
#include <gpuprim/platform/arithmetic.cuh>

namespace gpuprim::detail {

// A length so small that a multiplication divides by it.
struct small_divisor {
  int length;
  std::uint32_t reciprocal;  // times 2^32, rounded down

  small_divisor() = default;
  small_divisor(std::int64_t its_length)
      : length(static_cast<int>(its_length)),
        reciprocal(UINT32_MAX / static_cast<std::uint32_t>(its_length)) {}

  GPUPRIM_DEVICE int rounds_in(int i) const {
    return static_cast<int>(multiply_high(static_cast<std::uint32_t>(i + 1), reciprocal));
  }
};

inline constexpr int most_dimensions = 8;

struct dimension {
  std::int64_t extent;
  std::int64_t stride;           // in memory
  std::int64_t step;             // in the output if kept, and in the operator's index if reduced
  std::uint64_t reciprocal = 0;  // of the extent, times 2^64; only an inner loop needs it

  void set_reciprocal() { reciprocal = UINT64_MAX / static_cast<std::uint64_t>(extent); }

  // i / extent, without the cost of a division.
  GPUPRIM_DEVICE std::int64_t rounds_in(std::int64_t i) const {
    const auto low =
        static_cast<std::int64_t>(multiply_high(static_cast<std::uint64_t>(i), reciprocal));
    return i - low * extent >= extent ? low + 1 : low;
  }
};

struct place {
  std::int64_t offset;    // in memory
  std::int64_t position;  // in the output or the index
  unsigned ends;          // bit d is set in loop d's last iteration
};

// A nest of loops, the innermost first. Once simplified, it has at least one.
struct loop_nest {
  int count = 0;
  dimension loop[most_dimensions] = {};

  std::int64_t volume() const {
    std::int64_t product = 1;
    for (int d = 0; d < count; ++d) product *= loop[d].extent;
    return product;
  }

  // Where iteration i of the loops from `first` outwards lies.
  GPUPRIM_DEVICE place locate(std::int64_t i, int first = 0) const {
    place at{};
    GPUPRIM_NO_UNROLL
    for (int d = first; d < count; ++d) {
      const std::int64_t outer = d + 1 < count ? loop[d].rounds_in(i) : 0;
      const std::int64_t here = i - outer * loop[d].extent;
      at.offset += here * loop[d].stride;
      at.position += here * loop[d].step;
      if (here == loop[d].extent - 1) at.ends |= 1U << d;
      i = outer;
    }
    return at;
  }

  // Splits iterations [begin, end) into runs of the innermost loop, and calls
  // visit(where the run starts, its first iteration, its end).
  template <class Visit>
  GPUPRIM_DEVICE void for_each_run(std::int64_t begin, std::int64_t end, const Visit& visit) const {
    const std::int64_t length = loop[0].extent;
    std::int64_t run = count > 1 ? loop[0].rounds_in(begin) : 0;
    GPUPRIM_NO_UNROLL
    for (std::int64_t start = run * length; start < end; start += length, ++run) {
      visit(locate(run, 1), max_of(begin - start, 0), min_of(end - start, length));
    }
  }

  // Drops loops of one iteration, and joins neighbours that walk as one loop would.
  void simplify(bool may_reorder) {
    for (int d = 1; may_reorder && d < count; ++d) {
      for (int e = d; e > 0 && loop[e].stride < loop[e - 1].stride; --e) {
        std::swap(loop[e], loop[e - 1]);
      }
    }
    int kept = 0;
    for (int d = 0; d < count; ++d) {
      if (loop[d].extent == 1) continue;
      dimension& inner = loop[max_of(kept - 1, 0)];
      if (kept > 0 && loop[d].stride == inner.extent * inner.stride &&
          loop[d].step == inner.extent * inner.step) {
        inner.extent *= loop[d].extent;
      } else {
        loop[kept++] = loop[d];
      }
    }
    count = kept;
    if (count == 0 || volume() == 0) *this = {1, {{volume(), 1, 1}}};
    for (int d = 0; d + 1 < count; ++d) loop[d].set_reciprocal();
  }
};

struct strided_shape {
  int rank;
  std::int64_t extent[most_dimensions];
  std::int64_t stride[most_dimensions];

  std::int64_t volume() const {
    std::int64_t product = 1;
    for (int d = 0; d < rank; ++d) product *= extent[d];
    return product;
  }

  // For a shape of the same extents.
  bool has_strides_of(const strided_shape& other) const {
    for (int d = 0; d < rank; ++d) {
      if (extent[d] > 1 && stride[d] != other.stride[d]) return false;
    }
    return true;
  }

  // Elements from the first to just past the last, padding included.
  std::int64_t reach() const {
    std::int64_t last = 0;
    for (int d = 0; d < rank; ++d) {
      if (extent[d] == 0) return 0;
      last += (extent[d] - 1) * stride[d];
    }
    return last + 1;
  }
};

// Lists an array's axes, the innermost first.
struct axis_order {
  int axis[most_dimensions];
};

inline axis_order row_major_order(int rank) {
  axis_order order{};
  for (int k = 0; k < rank; ++k) order.axis[k] = rank - 1 - k;
  return order;
}

// By ascending strides; equal ones stay in row-major order.
inline axis_order memory_order(const strided_shape& shape) {
  axis_order order = row_major_order(shape.rank);
  for (int k = 1; k < shape.rank; ++k) {
    for (int* at = order.axis + k; at > order.axis && shape.stride[*at] < shape.stride[at[-1]];
         --at) {
      std::swap(*at, at[-1]);
    }
  }
  return order;
}

// The same extents, with no gaps.
inline strided_shape dense(strided_shape shape, const axis_order& order) {
  std::int64_t stride = 1;
  for (int k = 0; k < shape.rank; ++k) {
    shape.stride[order.axis[k]] = stride;
    stride *= shape.extent[order.axis[k]];
  }
  return shape;
}

// Whether no two elements share memory, as far as strides in some order show that.
inline bool has_distinct_elements(const strided_shape& shape) {
  const axis_order order = memory_order(shape);
  std::int64_t reach = 1;
  for (int k = 0; k < shape.rank; ++k) {
    const int d = order.axis[k];
    if (shape.extent[d] > 1 && shape.stride[d] < reach) return shape.volume() == 0;
    reach += (shape.extent[d] - 1) * shape.stride[d];
  }
  return true;
}

// Where the i-th element of an array lies, counted in some order. Its loops are unrolled, so that
// a copy of it stays in registers or among the kernel's parameters.
template <int Rank>
struct offset_map {
  int count;
  dimension loop[static_cast<std::size_t>(Rank)] = {};

  offset_map(const strided_shape& shape, const axis_order& order) {
    loop_nest nest{shape.rank};
    for (int k = 0; k < shape.rank; ++k) {
      nest.loop[k] = {shape.extent[order.axis[k]], shape.stride[order.axis[k]], 0};
    }
    nest.simplify(false);
    count = nest.count;
    for (int d = 0; d < count; ++d) loop[d] = nest.loop[d];
  }

  struct run {
    std::int64_t offset;  // of the element
    std::int64_t length;  // from it to the end of the innermost loop
  };

  GPUPRIM_HOST_DEVICE std::int64_t stride() const { return loop[0].stride; }

  // Whether all runs have a multiple of so many elements, a power of two, and start as far apart.
  GPUPRIM_DEVICE bool keeps_multiples_of(int elements) const {
    std::int64_t bits = loop[0].extent;
    GPUPRIM_UNROLL
    for (int d = 1; d < Rank; ++d) bits |= loop[d].stride;
    return bits % elements == 0;
  }

  GPUPRIM_DEVICE run locate(std::int64_t i) const {
    run at{};
    GPUPRIM_UNROLL
    for (int d = 0; d < Rank; ++d) {
      const std::int64_t outer = d + 1 < Rank && d + 1 < count ? loop[d].rounds_in(i) : 0;
      const std::int64_t here = i - outer * loop[d].extent;
      at.offset += here * loop[d].stride;
      if (d == 0) at.length = loop[0].extent - here;
      i = outer;
    }
    return at;
  }
};

}  // namespace gpuprim::detail
