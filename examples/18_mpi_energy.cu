// Keeps an energy total over time steps. Run it under mpirun: the bits are the same for any number
// of ranks, because the states are exact and are rounded only when printed.
#include <gpuprim/elementwise.cuh>
#include <gpuprim/exact.cuh>
#include <gpuprim/mpi.cuh>

#include <cstdio>
#include <vector>

namespace op = gpu::op;

constexpr std::size_t particles = 3001;

// The kinetic energy of particles [first, last), summed over the steps and over `ranks`.
double energy_over_time(std::size_t first, std::size_t last, MPI_Comm ranks) {
  std::vector<double> host;
  for (std::size_t i = first; i < last; ++i) {
    host.push_back(std::exp(static_cast<double>(i % 61) - 30));
  }
  gpu::device_buffer<double> speeds(host);

  const auto energy =
      op::map([] __device__(double v) -> double { return v * v / 2; }, op::exact_sum{});
  constexpr std::size_t steps = 5;
  gpu::pinned_buffer<gpu::state_t<double, op::exact_sum>> history(steps);
  for (auto& state : history) {
    gpu::transform(speeds, speeds, [] __device__(double v) { return 0.99 * v; });
    state = gpu::all_reduce(speeds, op::partial(energy), ranks);
  }
  return gpu::reduce(history, op::merge<double>(op::exact_sum{}));
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int count = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &count);
  int devices = 0;
  gpu::throw_on_error(cudaGetDeviceCount(&devices), "count the GPUs");
  gpu::throw_on_error(cudaSetDevice(rank % devices), "choose a GPU");

  const auto boundary = [&](int k) {
    return particles * static_cast<std::size_t>(k) / static_cast<std::size_t>(count);
  };
  const double shared = energy_over_time(boundary(rank), boundary(rank + 1), MPI_COMM_WORLD);
  const double alone = energy_over_time(0, particles, MPI_COMM_SELF);

  if (rank == 0) std::printf("%d ranks: %a\n1 rank:  %a\n", count, shared, alone);
  MPI_Finalize();
  return shared == alone ? 0 : 1;
}
