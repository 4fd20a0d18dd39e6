// A row of the scoreboard: gpuprim and its peers on the same work, by the same clock.
#pragma once

#include <gpuprim/runtime/buffer.cuh>

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <functional>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "peers.hpp"

namespace bench {

enum class timing {
  stream,        // wall time per call, issued back to back
  device,        // the same calls queued behind a held stream, between events
  blocking,      // the call itself waits
  after_writer,  // as `stream`, with each call behind a foreign kernel that writes its input
  graph,         // replays of a graph of calls
};

// What the arena holds. Floats are uniform in (-1, 1), or have any finite exponent if `wide`.
enum class contents { bits, bools, e4m3, e5m2, f16, bf16, f32, f64, wide_f32, wide_f64 };

// Where one call reads and writes. It moves on with every call, so that L2 never holds the data.
struct window {
  unsigned char* in_bytes;
  unsigned char* out_bytes;

  template <class T>
  T* in() const {
    return reinterpret_cast<T*>(in_bytes);
  }
  template <class T>
  T* out() const {
    return reinterpret_cast<T*>(out_bytes);
  }
};

using call = std::function<void(window)>;

struct peer {
  std::string name;
  call run;
  double target = 1;  // how many times as fast gpuprim should be
};

struct row {
  timing clock = timing::stream;
  contents data = contents::f32;
  std::size_t bytes_read = 0;  // from the arena
  std::size_t bytes_written = 0;
  std::size_t other_bytes = 0;  // that must move too
  std::size_t gap_bytes = 0;    // among those read, which need not move
  call ours;
  std::function<bool(window)> is_right;  // after a run of ours
  std::vector<peer> peers;
  double target_share = 0;       // of the limit
  double most_microseconds = 0;  // for work that the host bounds
  // The same work for torch_peers.py: "operator dtype shape strides axes target"
  std::string torch;
};

// `make` runs only if the row is chosen.
void add_row(const std::string& name, const std::function<row()>& make);

cudaStream_t stream();
const char* name_of(timing clock);
// "2^20" for a power of two, else the number.
std::string size_name(std::size_t size);

// Adds a peer for each CCCL that has the algorithm; use(run, window) calls it.
using cccl_run = std::function<void(const peer_arguments&)>;
void add_cccl_peers(row& to, const std::string& name, algorithm which, std::optional<element> type,
                    double target, const std::function<void(const cccl_run&, window)>& use);

// Draws the sizes and shapes that nobody tuned to.
class draws {
 public:
  explicit draws(unsigned seed) : random_(seed) {}

  // Every order of magnitude is about as likely.
  std::size_t between(double low, double high) {
    return static_cast<std::size_t>(
        low * std::pow(high / low, std::uniform_real_distribution<>()(random_)));
  }
  std::size_t below(std::size_t limit) { return random_() % limit; }
  bool one_in(std::size_t so_many) { return below(so_many) == 0; }

 private:
  std::mt19937_64 random_;
};

template <class T>
struct type_facts;
#define GPUPRIM_BENCH_TYPE(T, text, held, cub_element)            \
  template <>                                                     \
  struct type_facts<T> {                                          \
    static constexpr const char* name = text;                     \
    static constexpr contents data = contents::held;              \
    static constexpr std::optional<element> in_cub = cub_element; \
  }
GPUPRIM_BENCH_TYPE(bool, "bool", bools, std::nullopt);
GPUPRIM_BENCH_TYPE(std::int8_t, "i8", bits, std::nullopt);
GPUPRIM_BENCH_TYPE(std::uint8_t, "u8", bits, element::u8);
GPUPRIM_BENCH_TYPE(std::int16_t, "i16", bits, std::nullopt);
GPUPRIM_BENCH_TYPE(std::int32_t, "i32", bits, element::i32);
GPUPRIM_BENCH_TYPE(std::uint64_t, "u64", bits, std::nullopt);
GPUPRIM_BENCH_TYPE(__nv_fp8_e4m3, "e4m3", e4m3, std::nullopt);
GPUPRIM_BENCH_TYPE(__nv_fp8_e5m2, "e5m2", e5m2, std::nullopt);
GPUPRIM_BENCH_TYPE(__half, "f16", f16, element::f16);
GPUPRIM_BENCH_TYPE(__nv_bfloat16, "bf16", bf16, std::nullopt);
GPUPRIM_BENCH_TYPE(float, "f32", f32, element::f32);
GPUPRIM_BENCH_TYPE(double, "f64", f64, element::f64);

void add_sum_rows(draws& draw);
void add_integer_rows(draws& draw);
void add_float_rows(draws& draw);
void add_composed_rows(draws& draw);
void add_elementwise_rows(draws& draw);
void add_segment_rows(draws& draw);
void add_axis_rows(draws& draw);
void add_transform_rows_rows(draws& draw);
void add_composing_rows(draws& draw);
void add_batch_rows(draws& draw);
void add_host_rows(draws& draw);
void add_scan_rows(draws& draw);
void add_selection_rows(draws& draw);

void add_narrow_cliffs(draws& draw);
void add_float_cliffs(draws& draw);
void add_composed_cliffs(draws& draw);
void add_exact_cliffs(draws& draw);
void add_wide_cliffs(draws& draw);
void add_transform_rows_cliffs(draws& draw);
void add_scan_cliffs(draws& draw);

}  // namespace bench
