// Seeded test data, and ways to put it on the device.
#pragma once

#include <gpuprim/core/numbers.cuh>
#include <gpuprim/runtime/buffer.cuh>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "catch.hpp"

namespace test {

// The emulator and compute-sanitizer are slow, so they get smaller inputs and fewer trials.
#if defined(GPUPRIM_EMULATED)
inline const bool quick = true;
#else
inline const bool quick = std::getenv("GPUPRIM_QUICK_TESTS") != nullptr;
#endif

inline constexpr float inf = std::numeric_limits<float>::infinity();
inline constexpr float nan = std::numeric_limits<float>::quiet_NaN();

using rng = std::mt19937_64;

// From `low` to `high`, both included.
inline std::size_t pick(rng& random, std::size_t low, std::size_t high) {
  return low + random() % (high - low + 1);
}

// Below `limit`, with every order of magnitude about as likely.
inline std::size_t pick_size(rng& random, std::size_t limit) {
  return static_cast<std::size_t>(std::exp(
             std::uniform_real_distribution<>(0, std::log(static_cast<double>(limit)))(random))) -
         1;
}

// A fixed array that, unlike std::vector<bool>, is contiguous for every T.
template <class T>
struct element {
  T value;
};
template <class T>
class host_array {
 public:
  explicit host_array(std::size_t size = 0, T fill = T{}) : items_(size, element<T>{fill}) {}
  host_array(std::initializer_list<T> values) {
    for (const T& x : values) push_back(x);
  }

  T* data() { return reinterpret_cast<T*>(items_.data()); }
  const T* data() const { return reinterpret_cast<const T*>(items_.data()); }
  std::size_t size() const { return items_.size(); }
  T& operator[](std::size_t i) { return items_[i].value; }
  const T& operator[](std::size_t i) const { return items_[i].value; }
  T* begin() { return data(); }
  T* end() { return data() + size(); }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size(); }
  void push_back(const T& x) { items_.push_back({x}); }

  gpu::span<const T> view(std::size_t first, std::size_t count) const {
    return gpu::span<const T>(data() + first, count);
  }
  gpu::span<const T> view() const { return view(0, size()); }

 private:
  std::vector<element<T>> items_;
};

// Every built-in value fits in a long double exactly.
template <class T>
long double widen(T x) {
  if constexpr (gpu::detail::is_short_float<T>) {
    return static_cast<float>(x);
  } else {
    return static_cast<long double>(x);
  }
}

template <class T>
T narrow(double x) {
  if constexpr (gpu::detail::is_short_float<T>) {
    return T(static_cast<float>(x));
  } else {
    return static_cast<T>(x);
  }
}

// Floats lie in (-4, 4); anything else has random bits.
template <class T>
host_array<T> random_values(rng& random, std::size_t size) {
  host_array<T> xs(size);
  for (T& x : xs) {
    if constexpr (gpu::detail::is_float<T>) {
      x = narrow<T>(static_cast<double>(static_cast<std::int64_t>(random())) * 0x1p-61);
    } else if constexpr (std::is_same_v<T, bool>) {
      x = random() % 2 == 1;
    } else {
      auto* bytes = reinterpret_cast<unsigned char*>(&x);
      for (std::size_t k = 0; k < sizeof(T); k += 8) {
        const std::uint64_t bits = random();
        std::memcpy(bytes + k, &bits, std::min<std::size_t>(8, sizeof(T) - k));
      }
    }
  }
  return xs;
}

// A copy on the device that starts `offset` times alignof(T) bytes into its allocation and ends
// with it, so that the sanitizers see any overrun.
template <class T>
class on_device {
 public:
  explicit on_device(const host_array<T>& xs, std::size_t offset = 0)
      : memory_(offset * alignof(T) + xs.size() * sizeof(T)),
        view_(reinterpret_cast<T*>(memory_.data() + offset * alignof(T)), xs.size()) {
    gpu::throw_on_error(cudaMemcpy(data(), xs.data(), view_.size_bytes(), cudaMemcpyDefault),
                        "test");
    gpu::throw_on_error(cudaStreamSynchronize(nullptr), "test");
  }
  on_device(std::initializer_list<T> values) : on_device(host_array<T>(values)) {}

  T* data() const { return view_.data(); }
  std::size_t size() const { return view_.size(); }
  gpu::span<T> view() const { return view_; }

 private:
  gpu::device_buffer<unsigned char> memory_;
  gpu::span<T> view_;
};

template <class Container, class T = std::remove_cv_t<gpu::detail::item_t<const Container>>>
host_array<T> to_host(const Container& xs) {
  host_array<T> copy(xs.size());
  gpu::throw_on_error(cudaDeviceSynchronize(), "test");
  gpu::throw_on_error(cudaMemcpy(copy.data(), xs.data(), xs.size() * sizeof(T), cudaMemcpyDefault),
                      "test");
  return copy;
}

template <class T>
bool same_bits(const T& a, const T& b) {
  return std::memcmp(&a, &b, sizeof(T)) == 0;  // NOLINT(bugprone-suspicious-memory-comparison)
}

template <class T>
bool same_elements(const host_array<T>& a, const host_array<T>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), same_bits<T>);
}

// Runs write(out) on `expected.size()` elements at `offset`, with guard bytes on both sides.
template <class T, class Write>
bool writes_exactly(const host_array<T>& expected, std::size_t offset, const Write& write) {
  const std::size_t start = 32 + offset * alignof(T);
  host_array<unsigned char> image(start + expected.size() * sizeof(T) + 32, 0xee);
  const on_device<unsigned char> memory(image);
  write(gpu::span<T>{reinterpret_cast<T*>(memory.data() + start), expected.size()});
  std::copy_n(reinterpret_cast<const unsigned char*>(expected.data()), expected.size() * sizeof(T),
              &image[start]);
  const host_array<unsigned char> got = to_host(memory);
  return std::equal(image.begin(), image.end(), got.begin());
}

// The text of the gpu::error that `call` throws.
template <class Call>
std::string refusal(const Call& call) {
  try {
    call();
  } catch (const gpu::error& failure) {
    return failure.what();
  }
  return "no error";
}

inline bool starts_with(const std::string& text, const std::string& start) {
  UNSCOPED_INFO(text);
  return text.rfind(start, 0) == 0;
}

}  // namespace test

#define CHECK_REFUSED(call, start) CHECK(test::starts_with(test::refusal([&] { call; }), start))
