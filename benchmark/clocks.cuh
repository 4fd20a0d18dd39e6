// The ways of timing a call.
#pragma once

#include <gpuprim/runtime/call.cuh>

#include <chrono>

#include "arena.cuh"

namespace bench {

static __global__ void hold_until(const volatile int* released) {
  while (*released == 0) continue;
}

static __global__ void rewrite(volatile unsigned* words, std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) words[i] = +words[i];
}

class stopwatch {
 public:
  explicit stopwatch(arena& memory) : arena_(memory) {}

  // Microseconds per call, over so many calls.
  double time(const row& work, const call& run, int calls) {
    const auto issue = [&] {
      for (int k = 0; k < calls; ++k) {
        const window at = arena_.next(work);
        if (work.clock == timing::after_writer) {
          const std::size_t words = work.bytes_read / 4;
          gpu::launch(rewrite, static_cast<unsigned>(words / 256 + 1), 256, stream(),
                      at.in<unsigned>(), words);
        }
        run(at);
      }
    };
    switch (work.clock) {
      case timing::device: return behind_held_stream(issue) / calls;
      case timing::graph: return as_graph(issue) / calls;
      default: return on_the_wall(issue) / calls;
    }
  }

 private:
  template <class Issue>
  static double on_the_wall(const Issue& issue) {
    gpu::throw_on_error(cudaStreamSynchronize(stream()), "benchmark");
    const auto start = std::chrono::steady_clock::now();
    issue();
    gpu::throw_on_error(cudaStreamSynchronize(stream()), "benchmark");
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
        .count();
  }

  template <class Issue>
  double behind_held_stream(const Issue& issue) {
    volatile int* released = released_.data();
    *released = 0;
    gpu::launch(hold_until, 1, 1, stream(), released);
    timer_.start(stream());
    issue();
    timer_.stop(stream());
    *released = 1;
    return 1000.0 * timer_.milliseconds();
  }

  template <class Issue>
  static double as_graph(const Issue& issue) {
    gpu::detail::owned<cudaGraph_t, cudaGraphDestroy> graph;
    gpu::detail::owned<cudaGraphExec_t, cudaGraphExecDestroy> ready;
    gpu::throw_on_error(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeGlobal), "benchmark");
    issue();
    gpu::throw_on_error(cudaStreamEndCapture(stream(), graph.receive()), "benchmark");
    gpu::throw_on_error(cudaGraphInstantiate(ready.receive(), graph.get()), "benchmark");
    const auto replay = [&] {
      gpu::throw_on_error(cudaGraphLaunch(ready.get(), stream()), "benchmark");
    };
    replay();
    return on_the_wall(replay);
  }

  arena& arena_;
  gpu::timer timer_;
  gpu::pinned_buffer<int> released_{1};
};

}  // namespace bench
