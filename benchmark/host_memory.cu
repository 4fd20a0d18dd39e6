// Sums of host memory, against a copy followed by CUB.
#include <gpuprim/multi_stream.cuh>

#include <memory>
#include <numeric>

#include "flat.cuh"

namespace bench {
namespace {

template <class Host>
void add_host_row(const std::string& name, std::size_t size, double target) {
  add_row("host/" + name + "/" + size_name(size) + "/blocking", [=] {
    struct held {
      Host values;
      gpu::stream_pool pool{4, stream()};
      float sum = 0;
    };
    const std::shared_ptr<held> host(new held{Host(size)});
    std::minstd_rand random(static_cast<unsigned>(size));
    for (float& x : host->values) x = static_cast<float>(random()) * 0x1p-31F;

    row work;
    work.clock = timing::blocking;
    work.bytes_written = size * sizeof(float);  // where the peer copies to
    work.ours = [=](window) { host->sum = gpu::reduce(host->values, host->pool); };
    work.is_right = [=](window) {
      const double sum = std::accumulate(host->values.begin(), host->values.end(), 0.0);
      return is_near(host->sum, sum, sum);
    };
    add_cccl_peers(work, "a copy, then CUB", algorithm::sum, element::f32, target,
                   [=](const cccl_run& run, window at) {
                     cudaMemcpyAsync(at.out_bytes + 256, host->values.data(), size * sizeof(float),
                                     cudaMemcpyHostToDevice, stream());
                     run({at.out_bytes + 256, at.out_bytes, signed_size(size)});
                     fetch(at.out<float>());
                   });
    return work;
  });
}

}  // namespace

void add_host_rows(draws& draw) {
  add_host_row<std::vector<float>>("ordinary", 256 * MiB, 4);
  add_host_row<gpu::pinned_buffer<float>>("pinned", 256 * MiB, 1);
  add_host_row<std::vector<float>>("ordinary", draw.between(64 * KiB, 16 * MiB), 1);
  add_host_row<gpu::pinned_buffer<float>>("pinned", draw.between(64 * KiB, 16 * MiB), 1);
}

}  // namespace bench
