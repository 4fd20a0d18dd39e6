// A warp fills its held runs from any input, and empties them into any output, with neighbouring
// lanes at neighbouring addresses.
#pragma once

#include <gpuprim/tile/runs.cuh>
#include <gpuprim/tile/writer.cuh>

namespace gpuprim::detail {

// What waits in shared memory for an output.
template <class Output, class Result, bool = is_memory<Output>>
struct stored_for : type_is<Result> {};
template <class Output, class Result>
struct stored_for<Output, Result, true> : type_is<typename Output::value_type> {};
template <class Output, class Result>
using stored_t = typename stored_for<Output, Result>::type;

// Reads packs of at most a step, at any alignment.
template <class Input, int Step>
struct step_reader {
  static constexpr int widest = reader<Input>::width;
  static constexpr int width = widest <= Step || Step >= 4 ? min_of(widest, Step) : 1;
  static constexpr int element_bytes = reader<Input>::element_bytes;

  GPUPRIM_DEVICE static int margin(const Input& in, std::int64_t i) {
    return width == 1 ? 0 : source<Input>::template margin<width>(in, i);
  }
  GPUPRIM_DEVICE static auto load(const Input& in, std::int64_t i) {
    if constexpr (width == 1) {
      return batch_of<typename Input::value_type, 1>([&](int) { return in.at(i); });
    } else {
      return source<Input>::template load<width, reuse::none, aligned::none>(in, i);
    }
  }
};

// The part of a piece that can move between memory and runs as aligned words of 16 bytes, if any.
template <int Step, class T>
GPUPRIM_DEVICE packed_range<int> whole_words(const T* data, piece part) {
  constexpr int fill = elements_to_fill<T>(16);
  const auto address =
      reinterpret_cast<std::uintptr_t>(data) + static_cast<std::uintptr_t>(part.first) * sizeof(T);
  const int begin = (part.from + fill - 1) & -fill;
  const int end = part.to & -fill;
  if (fill > Step || address % 16 != 0 || begin >= end) {
    return {part.from, part.to, part.to, part.to};
  }
  return {part.from, begin, end, part.to};
}

// The runs are ready after finish_loading_runs.
template <class Input, class T, class Result, int Step>
GPUPRIM_DEVICE void start_loading_runs(const Input& in, piece part,
                                       const held_runs<T, Result, Step>& runs) {
  using read = step_reader<Input, Step>;
  const int lane = lane_of(linear_block().rank);
  if (part.from >= part.to) return;
  packed_range<int> range{part.from, part.to, part.to, part.to};
  if constexpr (is_span<Input> && !std::is_same_v<T, bool>) {
    range = whole_words<Step>(in.data, part);
    const auto* bytes = reinterpret_cast<const char*>(in.data + (part.first + range.packs_begin));
    const int skipped = range.packs_begin * size_of<T>;
    for (int byte = 16 * lane; byte < range.packs_end * size_of<T> - skipped;
         byte += 16 * warp_size) {
      start_copy_to_shared(runs.element_byte(skipped + byte), bytes + byte);
    }
  }
  if (range.packs_begin == range.packs_end) {
    // The batches of loads follow one another, so only the first should wait for memory.
    source<Input>::prefetch(in, part.first + part.from, part.first + part.to);
    const auto packs = find_packs<read>(
        in, part.first + part.from, part.first + part.to,
        [&](std::int64_t i) { return static_cast<int>(part.first - i) & (read::width - 1); });
    range.packs_begin = static_cast<int>(packs.packs_begin - part.first);
    range.packs_end = static_cast<int>(packs.packs_end - part.first);
    constexpr int stride = warp_size * read::width;
    GPUPRIM_NO_UNROLL
    for (int i = range.packs_begin + lane * read::width; i < range.packs_end;
         i += packs_per_batch<read> * stride) {
      visit_tile<read, packs_per_batch<read>>(
          in, part.first + i, stride, packs.packs_end,
          [&](const batch<T, read::width>& xs, std::int64_t at) {
            runs.hold(static_cast<int>(at - part.first), xs);
          });
    }
  }
  GPUPRIM_NO_UNROLL
  for (int k = lane; k < range.peeled_count(); k += warp_size) {
    runs.hold(range.peeled(k),
              batch_of<T, 1>([&](int) { return in.at(part.first + range.peeled(k)); }));
  }
}

GPUPRIM_DEVICE void finish_loading_runs() {
  finish_copies_to_shared();
  sync_lanes(all_lanes);
}

// Each element has its result.
template <class Output, class T, class Result, int Step>
GPUPRIM_DEVICE void store_runs(const Output& out, piece part,
                               const held_runs<T, Result, Step>& runs) {
  const int lane = lane_of(linear_block().rank);
  sync_lanes(all_lanes);
  if (part.from >= part.to) return;
  packed_range<int> range{part.from, part.to, part.to, part.to};
  if constexpr (is_memory<Output>) {
    range = whole_words<Step>(out.data, part);
    auto* words = reinterpret_cast<uint4*>(out.data + (part.first + range.packs_begin));
    const int skipped = range.packs_begin * size_of<Result>;
    const int count = (range.packs_end * size_of<Result> - skipped) / 16;
    constexpr int at_once = batch_bytes / 16;
    GPUPRIM_NO_UNROLL
    for (int first = lane; first < count; first += at_once * warp_size) {
      const auto loaded = batch_of<uint4, at_once>([&](int k) {
        const int word = min_of(first + k * warp_size, count - 1);
        return *reinterpret_cast<const uint4*>(runs.result_byte(skipped + 16 * word));
      });
      GPUPRIM_UNROLL
      for (int k = 0; k < at_once; ++k) {
        if (first + k * warp_size < count) store_word(words + first + k * warp_size, loaded[k]);
      }
    }
  }
  for (int k = lane; k < range.peeled_count(); k += warp_size) {
    out.put(part.first + range.peeled(k), runs.result(range.peeled(k)));
  }
}

// Each lane has `count` results at the front of its run, for the places from `before` on, which
// follow those of the lane before it. Calls put(place, fetch(lane, k)) for places below `room`.
template <class Fetch, class Put>
GPUPRIM_DEVICE void store_compacted(std::int64_t before, int count, std::int64_t room,
                                    const Fetch& fetch, const Put& put) {
  using item = decltype(fetch(0, 0));
  constexpr int at_once = clamped(batch_bytes / 2 / size_of<item>, 1, 4);
  sync_lanes(all_lanes);
  const std::int64_t base = shuffle(all_lanes, before, 0);
  const auto start = static_cast<int>(before - base);
  const auto total =
      static_cast<int>(clamped(room - base, 0, shuffle(all_lanes, start + count, warp_size - 1)));
  // The warp's stores start at multiples of its size.
  const int lane = lane_of(linear_block().rank);
  GPUPRIM_NO_UNROLL
  for (int first = -static_cast<int>(base % warp_size); first < total && total > 0;
       first += at_once * warp_size) {
    const auto places = batch_of<int, at_once>(
        [&](int k) { return clamped(first + k * warp_size + lane, 0, total - 1); });
    auto owners = batch_of<int, at_once>([](int) { return 0; });
    GPUPRIM_UNROLL
    for (int half = warp_size / 2; half > 0; half /= 2) {
      GPUPRIM_UNROLL
      for (int k = 0; k < at_once; ++k) {
        if (shuffle(all_lanes, start, owners[k] + half) <= places[k]) owners[k] += half;
      }
    }
    const auto ranks = batch_of<int, at_once>(
        [&](int k) { return places[k] - shuffle(all_lanes, start, owners[k]); });
    const auto items = batch_of<item, at_once>([&](int k) { return fetch(owners[k], ranks[k]); });
    GPUPRIM_UNROLL
    for (int k = 0; k < at_once; ++k) {
      if (places[k] == first + k * warp_size + lane) put(base + places[k], items[k]);
    }
  }
}

}  // namespace gpuprim::detail
