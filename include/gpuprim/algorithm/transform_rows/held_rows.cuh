// A block transforms the rows that it holds, and writes them out as one flat range.
#pragma once

#include <gpuprim/algorithm/transform_rows/function.cuh>
#include <gpuprim/tile/writer.cuh>

namespace gpuprim::detail {

// Some whole rows, or a part of one. Indices count from the tile's first element.
template <class Tile, class Result, class F>
struct held_rows {
  using T = typename Tile::value_type;
  static constexpr int pack = Tile::width;

  Tile tile;
  const Result* results;
  const F& f;
  small_divisor width;
  std::int64_t first_row;
  int first_column;
  int rows;

  template <class Output>
  GPUPRIM_DEVICE void transform_into(const Output& out, const packed_range<int>& range) const {
    if (width.length >= pack) transform_chunks(out, range);
    transform_split_packs(out, range);
    const team block = linear_block();
    const bool goes_down = rows > 1 && is_column_major(out);  // and so takes no packs
    GPUPRIM_NO_UNROLL
    for (int k = block.size - 1 - block.rank; k < range.peeled_count(); k += block.size) {
      const int i = goes_down ? k % rows * width.length + k / rows : range.peeled(k);
      out.put(i, image_at(tile.at(i), i));
    }
  }

  // Gives the image of element i + k, which lies in the same row as element i.
  GPUPRIM_DEVICE auto images_from(int i, int row) const {
    // Without a sign, the compiler knows that only the first can be column 0.
    const std::int64_t column = static_cast<unsigned>(first_column + i - row * width.length);
    return [this, result = results[row], row = first_row + row, column](const T& x, int k) {
      return image_in_row(f, x, result, row, column + k);
    };
  }
  GPUPRIM_DEVICE auto image_at(const T& x, int i) const {
    return images_from(i, width.rounds_in(i))(x, 0);
  }

  // `Count` groups of N elements, a warp's groups apart, and all in one row.
  template <int Count, int N, class Output>
  GPUPRIM_DEVICE void transform_in_row(const Output& out, int i, int row) const {
    using to = destination<Output>;
    constexpr int stride = warp_size * N;
    const auto image_of = images_from(i, row);
    const auto group = [&](int g) {
      const batch<T, N> xs = tile.template load_aligned<N>(i + g * stride);
      return to::template prepared<N>([&](int k) { return image_of(xs[k], g * stride + k); });
    };
    // A store would hold up the function's later loads.
    const auto images = batch_of<decltype(group(0)), Count>(group);
    GPUPRIM_UNROLL
    for (int g = 0; g < Count; ++g) to::store(out, std::int64_t{i} + g * stride, images[g]);
  }

  // Warps take chunks in turn, and write each pack that lies within one row.
  template <class Output>
  GPUPRIM_DEVICE void transform_chunks(const Output& out, const packed_range<int>& range) const {
    constexpr int written_bytes = destination<Output>::element_bytes;
    constexpr int group = takes_place<F, T, Result> ? close_group(written_bytes, pack) : pack;
    constexpr int each = held_packs_at_once * pack;
    const team block = linear_block();
    const int lane = lane_of(block.rank);
    GPUPRIM_NO_UNROLL
    for (int chunk = range.packs_begin + (block.rank - lane) * each; chunk < range.packs_end;
         chunk += block.size * each) {
      const int end = chunk + warp_size * each;
      const int first = width.rounds_in(chunk);
      if (end <= min_of((first + 1) * width.length, range.packs_end)) {
        transform_in_row<each / group, group>(out, chunk + lane * group, first);
        continue;
      }
      GPUPRIM_NO_UNROLL
      for (int i = chunk + lane * pack; i < min_of(end, range.packs_end); i += warp_size * pack) {
        const int row = width.rounds_in(i);
        if (i + pack <= (row + 1) * width.length) transform_in_row<1, pack>(out, i, row);
      }
    }
  }

  // A thread takes a pack with parts of several rows. Of rows shorter than a pack, all are such.
  template <class Output>
  GPUPRIM_DEVICE void transform_split_packs(const Output& out,
                                            const packed_range<int>& range) const {
    using to = destination<Output>;
    const bool are_all = width.length < pack;
    if ((width.length | range.packs_begin) % pack == 0) return;
    const int count = are_all ? (range.packs_end - range.packs_begin) / pack : rows - 1;
    GPUPRIM_NO_UNROLL
    for (int k = linear_block().rank; k < count; k += linear_block().size) {
      const int row_end = (k + 1) * width.length;
      const int i =
          range.packs_begin + (are_all ? k * pack : (row_end - range.packs_begin) & -pack);
      if (!are_all && (i == row_end || i < range.packs_begin || i >= range.packs_end)) continue;
      const batch<T, pack> xs = tile.template load_aligned<pack>(i);
      to::store(out, i, to::template prepared<pack>([&](int j) { return image_at(xs[j], i + j); }));
    }
  }
};

}  // namespace gpuprim::detail
