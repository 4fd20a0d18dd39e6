// Reads an input a pack at a time, at the width that suits its types.
#pragma once

#include <gpuprim/tile/sources.cuh>

namespace gpuprim::detail {

template <class Input, class... Written>
struct pack_choice {
  using stored = typename source<Input>::stored;
  using leader = Input;
  // Unless packs are written, neighbouring threads take neighbouring elements of a function, so
  // that whatever it loads is coalesced.
  static constexpr int width = choose_pack_width<stored, Written...>();
  static constexpr int element_bytes = std::is_same_v<stored, computed>
                                           ? max_of(size_of<typename Input::value_type>, 8)
                                           : size_of<stored>;

  GPUPRIM_DEVICE static leader leader_of(const Input& in) { return in; }
};

template <class Indices, class... Members, class... Written>
struct pack_choice<zip_input<Indices, Members...>, Written...> {
  using input = zip_input<Indices, Members...>;
  using leader = tuple_element_t<source<input>::leader, tuple<Members...>>;
  static constexpr int width = choose_pack_width<typename source<Members>::stored..., Written...>();
  static constexpr int element_bytes = (size_of<typename source<Members>::stored> + ...);

  GPUPRIM_DEVICE static leader leader_of(const input& in) {
    return gpuprim::get<source<input>::leader>(in.members);
  }
};

// If the kernel also writes packs, `Written` is their type, and they decide where packs start.
template <class Input, class... Written>
struct reader {
  using choice = pack_choice<Input, Written...>;
  static constexpr int width = choice::width;                  // elements to a pack
  static constexpr int element_bytes = choice::element_bytes;  // of memory behind each
  using leading_pack = pack<typename source<typename choice::leader>::stored, width>;
  static constexpr bool is_aligned = sizeof...(Written) == 0 && leading_pack::always_aligns;

  // Elements from i to the start of a pack.
  GPUPRIM_DEVICE static int lead([[maybe_unused]] const Input& in, [[maybe_unused]] std::int64_t i,
                                 [[maybe_unused]] int alignment = 0) {
    if constexpr (is_span<typename choice::leader>) {
      return leading_pack::lead(choice::leader_of(in).data + i, alignment);
    } else {
      return 0;
    }
  }
  GPUPRIM_DEVICE static int margin(const Input& in, std::int64_t i) {
    return is_aligned && is_span<Input> ? 0 : source<Input>::template margin<width>(in, i);
  }
  template <reuse Reuse = reuse::possible>
  GPUPRIM_DEVICE static batch<typename Input::value_type, width> load(const Input& in,
                                                                      std::int64_t i) {
    return source<Input>::template load<width, Reuse, is_aligned ? aligned::leader : aligned::none>(
        in, i);
  }
  GPUPRIM_DEVICE static void prefetch(const Input& in, std::int64_t begin, std::int64_t end) {
    source<Input>::prefetch(in, begin, end);
  }
};

template <class Reader>
inline constexpr int packs_per_batch =
    power_of_two_below(min_of(batch_bytes / (Reader::width * Reader::element_bytes), 8));
template <class Reader>
inline constexpr int batch_size = (packs_per_batch<Reader>)*Reader::width;

}  // namespace gpuprim::detail
