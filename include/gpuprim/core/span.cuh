// gpu::span.
#pragma once

#include <gpuprim/core/container.cuh>

#include <cuda/std/span>

namespace gpuprim {

// A cuda::std::span without its constructor from a list of values. With that, libcu++ 3.0 takes
// {pointer, n} for two bools, in its own first, last and subspan too.
template <class T, std::size_t Extent = cuda::std::dynamic_extent>
class span : public cuda::std::span<T, Extent> {
  using base = cuda::std::span<T, Extent>;
  static constexpr std::size_t dynamic = cuda::std::dynamic_extent;

  template <bool Condition, class... Arguments>
  using if_base_takes =
      std::enable_if_t<Condition && std::is_constructible_v<base, Arguments...>, int>;

 public:
  span() = default;

  template <class Iterator, if_base_takes<true, Iterator, std::size_t> = 0>
  GPUPRIM_HOST_DEVICE constexpr span(Iterator start, std::size_t count) : base(start, count) {}

  template <class Iterator, class End,
            if_base_takes<!std::is_convertible_v<End, std::size_t>, Iterator, End> = 0>
  GPUPRIM_HOST_DEVICE constexpr span(Iterator start, End stop) : base(start, stop) {}

  // NOLINTBEGIN(bugprone-forwarding-reference-overload)
  template <class Range, if_base_takes<!std::is_same_v<detail::bare_t<Range>, span> &&
                                           !detail::has_strides<detail::bare_t<Range>>,
                                       Range> = 0>
  GPUPRIM_HOST_DEVICE constexpr span(Range&& range) : base(static_cast<Range&&>(range)) {}

  template <class View, if_base_takes<detail::has_strides<detail::bare_t<View>>, View> = 0>
  span(View&& view) : base(static_cast<View&&>(view)) {
    detail::require_contiguous(view, "gpu::span", "the source");
  }
  // NOLINTEND(bugprone-forwarding-reference-overload)

  GPUPRIM_HOST_DEVICE constexpr span<T> first(std::size_t count) const { return subspan(0, count); }
  GPUPRIM_HOST_DEVICE constexpr span<T> last(std::size_t count) const {
    return subspan(this->size() - count, count);
  }
  GPUPRIM_HOST_DEVICE constexpr span<T> subspan(std::size_t offset,
                                                std::size_t count = dynamic) const {
    return {this->data() + offset, count == dynamic ? this->size() - offset : count};
  }

  template <std::size_t Count>
  GPUPRIM_HOST_DEVICE constexpr span<T, Count> first() const {
    return {this->data(), Count};
  }
  template <std::size_t Count>
  GPUPRIM_HOST_DEVICE constexpr span<T, Count> last() const {
    return {last(Count).data(), Count};
  }
  template <std::size_t Offset, std::size_t Count = dynamic>
  GPUPRIM_HOST_DEVICE constexpr span<T, Count == dynamic && Extent != dynamic ? Extent - Offset
                                                                              : Count>
  subspan() const {
    return {this->data() + Offset, subspan(Offset, Count).size()};
  }
};

template <class... Arguments, class Base = decltype(cuda::std::span(std::declval<Arguments>()...))>
span(Arguments&&...) -> span<typename Base::element_type, Base::extent>;

}  // namespace gpuprim
