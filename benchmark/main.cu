// Times each row under Google Benchmark. Beside its own flags, it takes --seed=N.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <string_view>

#include "clocks.cuh"

namespace bench {
namespace {

struct machine {
  gpu::stream stream{cudaStreamNonBlocking};
  gpu::device_buffer<unsigned char> peer_scratch{std::size_t{64} << 20U};
  arena memory;
  stopwatch watch{memory};
  double read_limit = 0;  // bytes per microsecond
};

machine& the_machine() {
  static auto* const instance = new machine;
  return *instance;
}

// Medians of samples that take turns, so that drift affects all alike.
std::vector<double> microseconds_of(const row& work) {
  std::vector<const call*> runs{&work.ours};
  for (const peer& other : work.peers) runs.push_back(&other.run);
  stopwatch& watch = the_machine().watch;
  row warm_up;  // loading a kernel behind a held stream would never end
  warm_up.bytes_read = work.bytes_read;
  warm_up.bytes_written = work.bytes_written;

  std::vector<int> calls;
  for (const call* run : runs) {
    watch.time(warm_up, *run, 1);
    const double once = watch.time(warm_up, *run, 1);
    const int most = work.clock == timing::device || work.clock == timing::graph ? 100 : 1000;
    calls.push_back(std::clamp(static_cast<int>((once < 30 ? 12000 : 2500) / once), 1, most));
  }
  constexpr std::size_t samples = 7;
  std::vector<std::vector<double>> times(runs.size());
  for (std::size_t sample = 0; sample < samples; ++sample) {
    for (std::size_t k = 0; k < runs.size(); ++k) {
      if (sample < 3 || calls[k] > 1) times[k].push_back(watch.time(work, *runs[k], calls[k]));
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& all : times) {
    std::ranges::sort(all);
    medians.push_back(all[all.size() / 2]);
  }
  return medians;
}

void measure(benchmark::State& state, const std::function<row()>& make) {
  const row work = make();
  if (work.peers.empty() && work.target_share + work.most_microseconds == 0 && work.torch.empty()) {
    return state.SkipWithError("no target");
  }
  arena& memory = the_machine().memory;
  memory.hold(work.data);
  const window at = memory.next(work);
  work.ours(at);
  if (!work.is_right(at)) return state.SkipWithError("wrong result");

  const std::vector<double> times = microseconds_of(work);
  while (state.KeepRunning()) state.SetIterationTime(times[0] * 1e-6);
  const auto bytes =
      static_cast<double>(work.bytes_read - work.gap_bytes + work.bytes_written + work.other_bytes);
  state.counters["bytes"] = bytes;
  state.counters["share of limit"] = bytes / times[0] / the_machine().read_limit;
  if (work.target_share > 0) state.counters["target share"] = work.target_share;
  for (std::size_t k = 0; k < work.peers.size(); ++k) {
    state.counters["ratio to " + work.peers[k].name] = times[k + 1] / times[0];
    state.counters["target to " + work.peers[k].name] = work.peers[k].target;
  }
  if (work.most_microseconds > 0) {
    state.counters["ratio to its budget"] = work.most_microseconds / times[0];
    state.counters["target to its budget"] = 1;
  }
  state.SetLabel(work.torch);
}

// Loads and nothing else: what no reduction can beat.
__global__ void only_read(const uint4* words, unsigned* out) {
  unsigned folded = 0;
  for (unsigned k = 0; k < 4; ++k) {
    const uint4 word = words[(std::size_t{blockIdx.x} * 4 + k) * blockDim.x + threadIdx.x];
    folded ^= word.x ^ word.y ^ word.z ^ word.w;
  }
  if (folded == 0x12345678U) *out = folded;
}

double measure_read_limit() {
  row work;
  work.bytes_read = std::size_t{4} << 30U;
  work.ours = [blocks = static_cast<unsigned>(work.bytes_read / 64 / 256)](window at) {
    gpu::launch(only_read, blocks, 256, stream(), at.in<uint4>(), at.out<unsigned>());
  };
  work.clock = timing::device;
  the_machine().memory.hold(contents::f32);
  return static_cast<double>(work.bytes_read) / microseconds_of(work)[0];
}

std::optional<unsigned> seed_of(std::string_view argument) {
  constexpr std::string_view flag = "--seed=";
  if (!argument.starts_with(flag)) return std::nullopt;
  unsigned seed = 0;
  const char* const end = argument.data() + argument.size();
  const auto [stop, failure] = std::from_chars(argument.data() + flag.size(), end, seed);
  if (failure != std::errc{} || stop != end) return std::nullopt;
  return seed;
}

}  // namespace

cudaStream_t stream() { return the_machine().stream; }

const char* name_of(timing clock) {
  constexpr const char* names[] = {"stream", "device", "blocking", "after_writer", "graph"};
  return names[static_cast<int>(clock)];
}

std::string size_name(std::size_t size) {
  if (size < 1024 || !std::has_single_bit(size)) return std::to_string(size);
  return "2^" + std::to_string(std::countr_zero(size));
}

void add_row(const std::string& name, const std::function<row()>& make) {
  benchmark::RegisterBenchmark(name.c_str(), measure, make)
      ->Iterations(1)
      ->UseManualTime()
      ->Unit(benchmark::kMicrosecond);
}

void add_cccl_peers(row& to, const std::string& name, algorithm which, std::optional<element> type,
                    double target, const std::function<void(const cccl_run&, window)>& use) {
  std::vector<cccl> versions{toolkit_cccl()};
#if defined(GPUPRIM_HAS_NEWER_CCCL)
  versions.push_back(newer_cccl());
#endif
  auto& scratch = the_machine().peer_scratch;
  const peer_resources resources{stream(), scratch.data(), scratch.size()};
  for (const cccl& version : versions) {
    const peer_call function = type ? version.find(which, *type) : nullptr;
    if (function == nullptr) continue;
    const cccl_run run = [=](const peer_arguments& arguments) {
      gpu::throw_on_error(function(arguments, resources), "CCCL");
    };
    to.peers.push_back({name + " " + version.version, [=](window at) { use(run, at); }, target});
  }
}

}  // namespace bench

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  const std::optional<unsigned> seed = argc == 1 ? 1U : bench::seed_of(argv[1]);
  if (argc > 2 || !seed) {
    std::fputs("usage: benchmarks [--seed=N] [Google Benchmark's flags]\n", stderr);
    return 2;
  }
  bench::draws draw(*seed);
  for (const auto add : {bench::add_sum_rows,
                         bench::add_integer_rows,
                         bench::add_float_rows,
                         bench::add_composed_rows,
                         bench::add_elementwise_rows,
                         bench::add_segment_rows,
                         bench::add_axis_rows,
                         bench::add_batch_rows,
                         bench::add_host_rows,
                         bench::add_narrow_cliffs,
                         bench::add_float_cliffs,
                         bench::add_composed_cliffs,
                         bench::add_exact_cliffs,
                         bench::add_wide_cliffs,
                         bench::add_composing_rows,
                         bench::add_transform_rows_rows,
                         bench::add_transform_rows_cliffs,
                         bench::add_scan_rows,
                         bench::add_selection_rows,
                         bench::add_scan_cliffs}) {
    add(draw);
  }

  cudaDeviceProp device{};
  gpu::throw_on_error(cudaGetDeviceProperties(&device, 0), "benchmark");
  bench::the_machine().read_limit = bench::measure_read_limit();
  benchmark::AddCustomContext("gpu", device.name);
  benchmark::AddCustomContext("seed", std::to_string(*seed));
  benchmark::AddCustomContext("read_limit_GBps",
                              std::to_string(bench::the_machine().read_limit / 1000));
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
