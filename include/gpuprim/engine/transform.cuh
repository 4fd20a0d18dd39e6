// Applies a function to every element.
#pragma once

#include <gpuprim/engine/limits.cuh>

namespace gpuprim {
namespace detail {

template <class Input, class Output>
struct transform_reader : type_is<reader<Input>> {};
template <class Input, class T>
struct transform_reader<Input, span_output<T>> : type_is<reader<Input, T>> {};

template <class Input, class Output>
using transform_reader_t = typename transform_reader<Input, Output>::type;

// f(x), or f(a, b, ...), as whatever type f gives.
template <class F, class T>
GPUPRIM_DEVICE call_result_t<F, T> image_of(const F& f, const T& x) {
  return call_on<call_result_t<F, T>>(f, x);
}

template <class Input, class Output>
GPUPRIM_DEVICE packed_range<std::int64_t> packs_to_transform(const Input& in, const Output& out) {
  using read = transform_reader_t<Input, Output>;
  constexpr int alignment = 512;  // a warp's loads or stores
  if constexpr (is_sink<Output>) {
    return find_packs<read>(in, std::int64_t{0}, in.size,
                            [&](std::int64_t i) { return read::lead(in, i, alignment); });
  } else {
    using written = pack<std::remove_pointer_t<decltype(out.data)>, read::width>;
    const auto lead = [&](std::int64_t i) { return written::lead(out.data + i, alignment); };
    if (!written::always_aligns && written::offset(out.data + lead(0)) != 0) {
      return {0, 0, 0, in.size};
    }
    return find_packs<read>(in, std::int64_t{0}, in.size, lead);
  }
}

template <class F, class T, int Width, class Output>
GPUPRIM_DEVICE void put_images(const Output& out, std::int64_t i, const F& f,
                               const batch<T, Width>& xs) {
  if constexpr (is_sink<Output>) {
    GPUPRIM_UNROLL
    for (int k = 0; k < Width; ++k) out.put(i + k, image_of(f, xs[k]));
  } else {
    using stored = std::remove_pointer_t<decltype(out.data)>;
    pack<stored, Width>::store(out.data + i, batch_of<stored, Width>([&](int k) {
                                 return convert<stored>(image_of(f, xs[k]));
                               }));
  }
}

// Packs to a thread. Where the output is the wider, a full batch of stores would spread too far.
template <class Input, class Output>
GPUPRIM_HOST_DEVICE constexpr int transform_packs() {
  using read = transform_reader_t<Input, Output>;
  if constexpr (!is_sink<Output>) {
    constexpr int written = size_of<std::remove_pointer_t<decltype(Output::data)>>;
    if (written > read::element_bytes) {
      return power_of_two_below(min_of(32 / (read::width * written), 8));
    }
  }
  return packs_per_batch<read>;
}

// Elements to a block.
template <class Input, class Output>
inline constexpr int transform_tile =
    block_threads * transform_packs<Input, Output>() * transform_reader_t<Input, Output>::width;

// One of the blocks that cover the input. Its set-up overlaps the previous kernel, for which it
// waits.
template <class Input, class Output, class F>
GPUPRIM_DEVICE void transform_tile_at(const Input& in, const Output& out, const F& f, team tiles) {
  using read = transform_reader_t<Input, Output>;
  constexpr int stride = block_threads * read::width;
  const int thread = linear_block().rank;
  const std::int64_t threads = std::int64_t{tiles.size} * block_threads;
  const packed_range<std::int64_t> range = packs_to_transform(in, out);
  const std::int64_t first = range.packs_begin + thread * read::width +
                             std::int64_t{tiles.rank} * transform_tile<Input, Output>;

  // The loose elements go to the last threads, which have the fewest packs.
  std::int64_t loose = threads - 1 - (std::int64_t{tiles.rank} * block_threads + thread);
  batch<typename Input::value_type, 1> x;
  const kernel_wait wait{true};
  if (loose < range.loose_count()) {
    wait();
    x[0] = in.at(range.loose(loose));
  }

  if (first < range.packs_end) wait();
  visit_packs<read, transform_packs<Input, Output>()>(
      in, first, stride, range.packs_end,
      [&](const auto& xs, std::int64_t i) { put_images(out, i, f, xs); });

  GPUPRIM_NO_UNROLL
  while (loose < range.loose_count()) {
    out.put(range.loose(loose), image_of(f, x[0]));
    loose += threads;
    if (loose < range.loose_count()) x[0] = in.at(range.loose(loose));
  }
}

template <class Input, class Output, class F>
struct transform_task {
  Input in;
  Output out;
  F f;
  int prefetched_tiles;
};

}  // namespace detail

inline namespace GPUPRIM_PER_BUILD {
namespace engine {

template <class Input, class Output, class F>
__global__ void GPUPRIM_LAUNCH_BOUNDS(detail::block_threads, detail::blocks_per_multiprocessor)
    transform_kernel(const detail::transform_task<Input, Output, F> task) {
  using namespace detail;
  if (linear_grid().rank < task.prefetched_tiles) {
    prefetch_tile<transform_reader_t<Input, Output>>(task.in, linear_grid().rank,
                                                     transform_tile<Input, Output>);
  }
  transform_tile_at(task.in, task.out, task.f, linear_grid());
}

template <class Input, class Output, class F>
GPUPRIM_LAUNCHER void transform(const runtime::call& call, const Input& in, const Output& out,
                                const F& f) {
  if (in.size == 0) return;
  const std::int64_t tiles = detail::divide_up(in.size, detail::transform_tile<Input, Output>);
  constexpr auto kernel = transform_kernel<Input, Output, F>;
  const int first_wave = call.may_prefetch() ? call.device_for<kernel>().resident_blocks() : 0;
  call.launch<kernel, Input, Output, F>(
      {tiles, detail::block_threads},
      detail::transform_task<Input, Output, F>{in, out, f, first_wave});
}

}  // namespace engine
}  // namespace GPUPRIM_PER_BUILD
}  // namespace gpuprim
