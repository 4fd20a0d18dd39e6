// A range of elements in shared memory, in slots of one pack each.
#pragma once

#include <gpuprim/tile/packs.cuh>

namespace gpuprim::detail {

template <class T, int Width>
class shared_tile {
  template <int N, int Bytes = N * size_of<T>, int WordBytes = min_of(lowest_bit(Bytes), 16)>
  using words_for = batch<word_of_size<WordBytes>, Bytes / WordBytes>;
  using slot = words_for<Width>;
  using cell = words_for<1>;

 public:
  using value_type = T;
  static constexpr int width = Width;

  // Element `first_pack` starts a slot.
  GPUPRIM_DEVICE shared_tile(void* memory, int first_pack, bool swizzles)
      : slots_(static_cast<slot*>(memory)),
        skew_(-first_pack & (Width - 1)),
        mask_(swizzles ? swizzled_slots - 1 : 0) {}

  GPUPRIM_DEVICE void store(int i, const T& x) const { cell_at(i) = from_bytes_of<cell>(x); }
  GPUPRIM_DEVICE T at(int i) const { return load_aligned<1>(i)[0]; }

  // Element i starts a slot.
  GPUPRIM_DEVICE slot& slot_of(int i) const { return slot_at(place_of(i) / Width); }
  GPUPRIM_DEVICE void store_pack(int i, const batch<T, Width>& xs) const {
    slot_of(i) = from_bytes_of<slot>(xs);
  }

  // Element i lies a multiple of N into its slot.
  template <int N>
  GPUPRIM_DEVICE batch<T, N> load_aligned(int i) const {
    const words_for<N> words = reinterpret_cast<const words_for<N>&>(cell_at(i));
    return from_bytes_of<batch<T, N>>(words);
  }

  // N elements from any i on. N is a power of two.
  template <int N>
  GPUPRIM_DEVICE batch<T, N> load(int i) const {
    if constexpr (N < Width || Width == 1) {
      return batch_of<T, N>([&](int k) { return at(i + k); });
    } else {
      constexpr int count = N / Width;
      const unsigned first = place_of(i) / Width;
      const auto shift = static_cast<int>(place_of(i) % Width) * size_of<T>;
      const auto loaded = batch_of<slot, count + 1>([&](int k) {
        return k < count || shift != 0 ? slot(slot_at(first + static_cast<unsigned>(k)))
                                       : from_bytes_of<slot>(words_of<slot>{});
      });
      auto words = from_bytes_of<batch<std::uint32_t, word_count<decltype(loaded)>>>(loaded);
      if (shift != 0) drop_bytes<size_of<slot>, lowest_bit(size_of<T>)>(words, shift);
      return unpacked<batch<T, N>>(from_bytes_of<words_of<batch<T, N>>>(words));
    }
  }

 private:
  GPUPRIM_DEVICE unsigned place_of(int i) const { return static_cast<unsigned>(i + skew_); }
  GPUPRIM_DEVICE slot& slot_at(unsigned k) const {
    return slots_[k ^ (k / swizzled_slots & mask_)];
  }
  GPUPRIM_DEVICE cell& cell_at(int i) const {
    return reinterpret_cast<cell*>(&slot_of(i))[place_of(i) % Width];
  }

  slot* slots_;
  int skew_;
  unsigned mask_;
};

}  // namespace gpuprim::detail
