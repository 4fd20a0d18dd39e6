// Loads a pack of any width from each kind of input.
#pragma once

#include <gpuprim/core/strided.cuh>
#include <gpuprim/tile/packs.cuh>

namespace gpuprim::detail {

// Which spans of an input are known to start a word where a pack does.
enum class aligned { none, leader, all };

// A source has
//   stored                    the type in memory, which decides the widths that suit it
//   margin<Width>(in, i)      elements to stay away from the input's ends, if packs start at i
//   load<Width, ...>(in, i)   the pack that starts at i
//   prefetch(in, begin, end)  a warp starts fetching that range into L2
template <class Input>
struct source {
  using stored = computed;

  template <int Width>
  GPUPRIM_DEVICE static int margin(const Input&, std::int64_t) {
    return 0;
  }
  template <int Width, reuse Reuse, aligned Aligned>
  GPUPRIM_DEVICE static auto load(const Input& in, std::int64_t i) {
    return batch_of<typename Input::value_type, Width>([&](int k) { return in.at(i + k); });
  }
  GPUPRIM_DEVICE static void prefetch(const Input&, std::int64_t, std::int64_t) {}
};

template <class T>
struct source<span_input<T>> {
  using input = span_input<T>;
  using stored = T;

  // Enough to cover what a shifted load reads past its pack.
  template <int Width>
  GPUPRIM_DEVICE static int margin(const input& in, std::int64_t i) {
    return pack<T, Width>::offset(in.data + i) == 0 ? 0 : divide_up(15, size_of<T>);
  }
  template <int Width, reuse Reuse, aligned Aligned>
  GPUPRIM_DEVICE static batch<T, Width> load(const input& in, std::int64_t i) {
    return pack<T, Width>::template load<Reuse, Aligned != aligned::none>(in.data + i);
  }
  GPUPRIM_DEVICE static void prefetch(const input& in, std::int64_t begin, std::int64_t end) {
    prefetch_by_warp(in.data + begin, in.data + end);
  }
};

// Each pack finds its own place, and is loaded whole if it lies together there.
template <class T, int Rank>
struct source<strided<span_input<T>, Rank>> {
  using input = strided<span_input<T>, Rank>;
  using memory = source<span_input<T>>;
  using stored = T;

  template <int Width>
  GPUPRIM_DEVICE static int margin(const input&, std::int64_t) {
    return 0;
  }
  template <int Width, reuse Reuse, aligned Aligned>
  GPUPRIM_DEVICE static batch<T, Width> load(const input& in, std::int64_t i) {
    const auto [offset, length] = in.locate(i);
    if (length < Width) return batch_of<T, Width>([&](int k) { return in.at(i + k); });
    if constexpr (Width > 1 && Width * sizeof(T) % 4 == 0) {
      if (in.map.stride() == 1) {
        const int margin = memory::template margin<Width>(in.inner, offset);
        if (margin == 0) {
          return memory::template load<Width, reuse::possible, aligned::all>(in.inner, offset);
        }
        if (offset >= margin && offset + Width + margin <= in.inner.size) {
          return memory::template load<Width, reuse::possible, aligned::none>(in.inner, offset);
        }
      }
    }
    const T* first = in.inner.data + offset;
    return batch_of<T, Width>([&](int k) { return load_element(first + k * in.map.stride()); });
  }
  // Only if the range has little padding.
  GPUPRIM_DEVICE static void prefetch(const input& in, std::int64_t begin, std::int64_t end) {
    if (begin >= end || in.map.stride() != 1) return;
    const std::int64_t first = in.locate(begin).offset;
    const std::int64_t reach = in.locate(end - 1).offset + 1 - first;
    if (reach >= end - begin && reach <= (end - begin) + (end - begin) / 4) {
      memory::prefetch(in.inner, first, first + reach);
    }
  }
};

template <class T, int Rank>
struct source<in_runs<span_input<T>, Rank>> : source<strided<span_input<T>, Rank>> {};

template <std::size_t... Index, class... Members>
struct source<zip_input<std::index_sequence<Index...>, Members...>> {
  using input = zip_input<std::index_sequence<Index...>, Members...>;
  using element = typename input::value_type;

  // The first span decides where packs start, and the other members are shifted to match.
  static constexpr std::size_t find_leader() {
    std::size_t first = sizeof...(Members);
    ((first = is_span<Members> ? min_of(first, Index) : first), ...);
    return first % sizeof...(Members);
  }
  static constexpr std::size_t leader = find_leader();

  template <int Width>
  GPUPRIM_DEVICE static int margin(const input& in, std::int64_t i) {
    int most = 0;
    ((most = max_of(most,
                    source<Members>::template margin<Width>(gpuprim::get<Index>(in.members), i))),
     ...);
    return most;
  }
  template <int Width, reuse Reuse, aligned Aligned>
  GPUPRIM_DEVICE static batch<element, Width> load(const input& in, std::int64_t i) {
    return joined<Width>(
        source<Members>::template load<
            Width, Reuse, (Index == leader || Aligned == aligned::all ? Aligned : aligned::none)>(
            gpuprim::get<Index>(in.members), i)...);
  }
  GPUPRIM_DEVICE static void prefetch(const input& in, std::int64_t begin, std::int64_t end) {
    (source<Members>::prefetch(gpuprim::get<Index>(in.members), begin, end), ...);
  }

  template <int Width>
  GPUPRIM_DEVICE static batch<element, Width> joined(
      const batch<typename Members::value_type, Width>&... packs) {
    return batch_of<element, Width>([&](int k) { return element(packs[k]...); });
  }
};

}  // namespace gpuprim::detail
