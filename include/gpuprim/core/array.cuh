// Arrays: an mdspan, gpu::reshape of an input, or gpu::zip of those.
#pragma once

#include <gpuprim/core/counted.cuh>
#include <gpuprim/core/strided.cuh>

#include <cuda/std/mdspan>

namespace gpuprim {
namespace detail {

// The element at some coordinates is flat.at(their products with the strides, summed).
template <class Flat, bool IsRowMajor>
struct array_member {
  static constexpr bool is_row_major = IsRowMajor;  // and without gaps, as its type shows

  Flat flat;
  strided_shape shape;
};

// Its members have equal extents. An element has one value from each, or is that value if `IsZip`
// is false.
template <std::size_t Rank, bool IsZip, class... Members>
struct array_input {
  using extents_type = cuda::std::dextents<std::int64_t, Rank>;
  using first_member = tuple_element_t<0, tuple<Members...>>;
  using value_type =
      std::conditional_t<IsZip, zipped<typename decltype(Members::flat)::value_type...>,
                         typename decltype(first_member::flat)::value_type>;
  static constexpr int rank = static_cast<int>(Rank);
  static constexpr bool is_zip = IsZip;

  tuple<Members...> members;

  const strided_shape& shape() const { return gpuprim::get<0>(members).shape; }
};

template <std::size_t Rank, bool IsZip, class... Members>
array_input<Rank, IsZip, Members...> array_of(const Members&... members) {
  return {tuple<Members...>(members...)};
}

// ---- From what the user passed

template <class Mdspan>
using if_strided_mdspan =
    std::enable_if_t<Mdspan::rank() <= most_dimensions && Mdspan::is_always_strided() &&
                     std::is_lvalue_reference_v<typename Mdspan::reference>>;
template <class Mdspan>
inline constexpr bool is_row_major =
    std::is_same_v<typename Mdspan::layout_type, cuda::std::layout_right>;

template <class Mdspan>
strided_shape shape_of(const Mdspan& m, const char* call) {
  strided_shape shape{static_cast<int>(Mdspan::rank()), {}, {}};
  if constexpr (Mdspan::rank() > 0) {
    for (std::size_t d = 0; d < Mdspan::rank(); ++d) {
      shape.extent[d] = static_cast<std::int64_t>(m.extent(d));
      shape.stride[d] = static_cast<std::int64_t>(m.stride(d));
      if (shape.extent[d] < 0) {
        fail(cudaErrorInvalidValue, call,
             "axis %zu has a negative extent; is the mdspan's index type too narrow?", d);
      }
      if (shape.stride[d] < 0) {
        fail(cudaErrorInvalidValue, call,
             "axis %zu has the negative stride %lld; start from that axis's other end, with a "
             "positive stride",
             d, static_cast<long long>(shape.stride[d]));
      }
    }
  }
  return shape;
}

// A layout of the user's may put the first element anywhere.
template <class Mdspan, std::size_t... Axis>
typename Mdspan::element_type* first_element(const Mdspan& m, std::index_sequence<Axis...>) {
  using index = typename Mdspan::index_type;
  if (((m.extent(Axis) == 0) || ...)) return m.data_handle();
  return m.data_handle() + m.mapping()(index{0 * Axis}...);
}

template <class Mdspan, class = if_strided_mdspan<Mdspan>>
auto as_array(const Mdspan& m, const char* call) {
  using input = span_input<typename Mdspan::value_type>;
  const strided_shape shape = shape_of(m, call);
  const input memory{first_element(m, std::make_index_sequence<Mdspan::rank()>{}), shape.reach()};
  return array_of<Mdspan::rank(), false>(array_member<input, is_row_major<Mdspan>>{memory, shape});
}
template <std::size_t Rank, bool IsZip, class... Members>
array_input<Rank, IsZip, Members...> as_array(const array_input<Rank, IsZip, Members...>& array,
                                              const char*) {
  return array;
}

// Stands in after a failed static_assert, so that its sentence is the only error.
struct rejected_array {};

template <class Array>
using array_t = decltype(as_array(std::declval<const Array&>(), ""));

// Whether it is an array of that rank, or of any if that is 0. If not, says what is wrong.
template <int Rank, class Array>
constexpr bool is_array_of_rank() {
  static_assert(compiles<array_t, Array> || std::is_same_v<Array, rejected_array>,
                "gpuprim: the array must be an mdspan over plain memory, with a strided layout and "
                "at most 8 dimensions, or a gpu::zip of arrays; give a flat input extents with "
                "gpu::reshape(in, rows, columns).");
  if constexpr (compiles<array_t, Array>) {
    constexpr bool has_rank = Rank == 0 || array_t<Array>::rank == Rank;
    static_assert(has_rank,
                  "gpuprim: the calls on rows and columns take a matrix; use gpu::reshape or "
                  "reduce_axes.");
    return has_rank;
  }
  return false;
}

inline void require_axis(int axis, int rank, const char* call) {
  if (axis >= 0 && axis < rank) return;
  fail(cudaErrorInvalidValue, call,
       "axis %d is out of range; an array of rank %d has the axes 0 to %d", axis, rank, rank - 1);
}

inline void require_extents(const strided_shape& shape, const strided_shape& expected,
                            const char* call, const char* name, const char* other_name) {
  for (int d = 0; d < shape.rank; ++d) {
    if (shape.extent[d] == expected.extent[d]) continue;
    fail(cudaErrorInvalidValue, call,
         "%s has the extent %lld along axis %d, but %s has %lld; pass equal extents", name,
         static_cast<long long>(shape.extent[d]), d, other_name,
         static_cast<long long>(expected.extent[d]));
  }
}

// The row-major shape of so many elements.
template <class... Extents>
strided_shape reshaped(std::int64_t size, Extents... extents) {
  const strided_shape shape{sizeof...(extents), {static_cast<std::int64_t>(extents)...}, {}};
  std::int64_t product = 1;  // of those that are not zero
  bool is_empty = false;
  for (int d = 0; d < shape.rank; ++d) {
    const std::int64_t extent = shape.extent[d];
    if (extent < 0 || extent > INT64_MAX / product) {
      fail(cudaErrorInvalidValue, "gpu::reshape",
           "axis %d has the extent %lld; pass extents of zero or more that multiply to %lld", d,
           static_cast<long long>(extent), static_cast<long long>(size));
    }
    product *= max_of(extent, 1);
    is_empty = is_empty || extent == 0;
  }
  if ((is_empty ? 0 : product) != size) {
    fail(cudaErrorInvalidValue, "gpu::reshape",
         "in has %lld elements but the extents multiply to %lld; make them equal",
         static_cast<long long>(size), static_cast<long long>(shape.volume()));
  }
  return dense(shape, row_major_order(shape.rank));
}

// ---- To a flat input

// `Plain` says that the order is the member's own.
template <bool Plain, int Rank, class Inner>
auto in_order(const Inner& inner, [[maybe_unused]] const strided_shape& shape,
              [[maybe_unused]] const axis_order& order) {
  if constexpr (Plain) {
    return inner;
  } else {
    return strided<Inner, max_of(Rank, 1)>{inner, {shape, order}, shape.volume()};
  }
}

template <bool IsRowMajor, class Array>
auto flat_in_order(const Array& array, const axis_order& order) {
  const auto flat = [&](const auto& member) {
    constexpr bool is_plain = IsRowMajor && bare_t<decltype(member)>::is_row_major;
    return in_order<is_plain, Array::rank>(member.flat, member.shape, order);
  };
  if constexpr (Array::is_zip) {
    return with_members(
        [&](const auto&... each) { return detail::zip_of(array.shape().volume(), flat(each)...); },
        array.members);
  } else {
    return flat(gpuprim::get<0>(array.members));
  }
}

template <class Array>
auto flat_in_row_major_order(const Array& array) {
  return flat_in_order<true>(array, row_major_order(Array::rank));
}

// One input and one shape for all the members. A zip's elements count in the order of most of its
// memory, unless its first member is row-major.
template <class Array>
auto as_one_member(const Array& array) {
  if constexpr (Array::is_zip) {
    constexpr bool row_major = Array::first_member::is_row_major;
    strided_shape total = array.shape();
    for (int d = 0; d < Array::rank; ++d) {
      total.stride[d] = with_members(
          [d](const auto&... each) { return (each.shape.stride[d] + ...); }, array.members);
    }
    const axis_order order = row_major ? row_major_order(Array::rank) : memory_order(total);
    using input = decltype(flat_in_order<row_major>(array, order));
    return array_member<input, row_major>{flat_in_order<row_major>(array, order),
                                          dense(total, order)};
  } else {
    return gpuprim::get<0>(array.members);
  }
}

}  // namespace detail

// The elements of `in` as a row-major array. For a span or container, that is an mdspan.
template <class In, class... Extents>
auto reshape(In&& in, Extents... extents) {
  constexpr std::size_t rank = sizeof...(Extents);
  static_assert((std::is_integral_v<Extents> && ...) && rank <= detail::most_dimensions,
                "gpuprim: gpu::reshape takes an input and up to 8 integer extents.");
  const auto input = detail::describe_input<void>(in, "gpu::reshape", "in");
  using input_type = detail::bare_t<decltype(input)>;
  static_assert(!detail::is_counted<input_type>,
                "gpuprim: an array's extents must be known on the host, so gpu::reshape does not "
                "take a gpu::counted.");
  const detail::strided_shape shape = detail::reshaped(input.size, extents...);
  if constexpr (detail::is_container<std::remove_reference_t<In>>) {
    using element = detail::item_t<std::remove_reference_t<In>>;
    return cuda::std::mdspan<element, cuda::std::dextents<std::size_t, rank>>(
        detail::raw_pointer(in.data()), static_cast<std::size_t>(extents)...);
  } else {
    const auto shaped = [&](const auto&... each) {
      return detail::array_of<rank, detail::is_zip<input_type>>(
          detail::array_member<detail::sliced_t<detail::bare_t<decltype(each)>>, true>{
              slice(each, 0, each.size), shape}...);
    };
    return detail::with_members(shaped, detail::members_of(input));
  }
}

// Joins arrays of equal extents. A stride of zero broadcasts.
template <class First, class... Rest,
          std::enable_if_t<(detail::is_array<First> || ... || detail::is_array<Rest>), int> = 0>
auto zip([[maybe_unused]] const First& first, [[maybe_unused]] const Rest&... rest) {
  using detail::array_t;
  if constexpr (!(detail::is_array_of_rank<0, First>() && ... &&
                  detail::is_array_of_rank<0, Rest>())) {
    return detail::rejected_array{};
  } else {
    constexpr int rank = array_t<First>::rank;
    static_assert(((array_t<Rest>::rank == rank) && ...),
                  "gpuprim: gpu::zip joins arrays of one rank; to broadcast along an axis, give an "
                  "mdspan that axis with a stride of zero.");
    const auto join = [](const auto& leader, const auto&... others) {
      (detail::require_extents(others.shape, leader.shape, "gpu::zip", "a later array",
                               "the first"),
       ...);
      return detail::array_of<rank, true>(leader, others...);
    };
    return detail::with_members(join, detail::as_array(first, "gpu::zip").members,
                                detail::as_array(rest, "gpu::zip").members...);
  }
}

}  // namespace gpuprim
