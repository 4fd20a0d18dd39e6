#include <gpuprim/mpi.cuh>

#include "support.cuh"

using namespace test;

TEST_CASE("all_reduce acts as if the ranks' inputs were joined", "[mpi]") {
  const gpu::stream stream;
  check_across_ranks(
      [&](auto mine, auto which) { return gpu::all_reduce(mine, which, MPI_COMM_WORLD, stream); });
}

TEST_CASE("one rank's bad input is an error on every rank", "[mpi]") {
  const bool guilty = world::get().rank == 0;
  const on_device<int> one{1};
  const span<const int> in{guilty ? nullptr : one.data(), 1};
  CHECK_REFUSED(
      gpu::all_reduce(in, MPI_COMM_WORLD),
      guilty ? "gpu::all_reduce: local is a null pointer" : "gpu::all_reduce: rank 0 failed");
  CHECK(gpu::all_reduce(one, MPI_COMM_WORLD, nullptr) == world::get().size);
}
