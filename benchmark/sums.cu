// The sum of floats, by every clock.
#include <memory>

#include "flat.cuh"

namespace bench {
namespace {

void add_enqueued(flat_input input, timing clock, double target, double atomic_target = 1) {
  add_row("sum/" + input.name() + "/" + name_of(clock), [=] {
    row work = flat_row<float>(op::sum{}, input, clock);
    add_flat_peers<float>(work, "CUB", algorithm::sum, input, target);
    add_flat_peers<float>(work, "CUB atomic", algorithm::atomic_sum, input, atomic_target);
    return work;
  });
}

void add_blocking(flat_input input) {
  add_row("sum/" + input.name() + "/blocking", [=] {
    const auto size = signed_size(input.size);
    const auto result = std::make_shared<gpu::pinned_buffer<float>>(1);
    row work = flat_row<float>(op::sum{}, input, timing::blocking);
    work.ours = [=](window at) { (*result)[0] = gpu::reduce(input.in<float, 1>(at), stream()); };
    work.is_right = [=](window at) {
      return same_as<op::sum>{}(at.in<float>() + input.offset, {0, size}, (*result)[0]);
    };
    const bool is_small = input.size <= MiB;
    add_flat_peers<float>(work, "Thrust", algorithm::thrust_sum, input, is_small ? 2.5 : 1);
    add_cccl_peers(work, "CUB", algorithm::sum, element::f32, is_small ? 2 : 1,
                   [=](const cccl_run& run, window at) {
                     run({at.in<float>() + input.offset, at.out_bytes, size});
                     cudaMemcpyAsync(result->data(), at.out_bytes, sizeof(float),
                                     cudaMemcpyDeviceToHost, stream());
                     cudaStreamSynchronize(stream());
                   });
    return work;
  });
}

}  // namespace

void add_sum_rows(draws& draw) {
  add_enqueued({KiB}, timing::stream, 1.2);
  for (const std::size_t size : {16 * KiB, 64 * KiB, 256 * KiB}) {
    add_enqueued({size}, timing::stream, 2.5, 2);
  }
  add_enqueued({MiB}, timing::stream, 1.9);
  add_enqueued({4 * MiB}, timing::stream, 1.3);
  add_enqueued({16 * MiB}, timing::stream, 1.1);
  for (const std::size_t size : {64 * MiB, 256 * MiB, 1024 * MiB}) {
    add_enqueued({size}, timing::stream, 1);
  }
  for (const std::size_t size : {16 * KiB, 64 * KiB, 256 * KiB, MiB}) {
    add_enqueued({size}, timing::device, 1.6);
  }
  for (const std::size_t size : {KiB, 64 * KiB, MiB, 64 * MiB}) {
    add_blocking({size});
    add_enqueued({size}, timing::after_writer, 1);
    add_enqueued({size}, timing::graph, 1);
  }

  add_enqueued({draw.between(16 * KiB, 256 * KiB), draw.below(4)}, timing::stream, 2.5, 2);
  add_blocking({draw.between(1, MiB), draw.below(4)});
  for (const double low : {1.0, 3e3, 3e5, 3e6, 3e7}) {
    for (const timing clock : {timing::stream, timing::device}) {
      add_enqueued({draw.between(low, std::max(10 * low, 3e3)), draw.below(4)}, clock, 1);
    }
  }
}

}  // namespace bench
