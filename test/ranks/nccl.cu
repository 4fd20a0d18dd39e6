#include <gpuprim/nccl.cuh>

#include <cstdlib>
#include <functional>

#include "support.cuh"

using namespace test;

#if defined(GPUPRIM_EMULATED)
// NCCL needs a GPU, so on the emulator MPI carries its bytes. A non-blocking communicator does its
// work only when it is asked about it.
namespace {
bool is_blocking = true;
std::function<void()> pending;
}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
ncclResult_t ncclGetUniqueId(ncclUniqueId*) { return ncclSuccess; }
ncclResult_t ncclCommInitRankConfig(ncclComm_t*, int, ncclUniqueId, int, ncclConfig_t* config) {
  is_blocking = config->blocking != 0;
  return ncclSuccess;
}
ncclResult_t ncclCommDestroy(ncclComm_t) { return ncclSuccess; }
const char* ncclGetErrorString(ncclResult_t) { return "an emulated error"; }
ncclResult_t ncclCommCount(ncclComm_t, int* count) {
  return ncclResult_t(MPI_Comm_size(MPI_COMM_WORLD, count));
}
ncclResult_t ncclCommUserRank(ncclComm_t, int* rank) {
  return ncclResult_t(MPI_Comm_rank(MPI_COMM_WORLD, rank));
}
ncclResult_t ncclCommGetAsyncError(ncclComm_t, ncclResult_t* status) {
  *status = pending ? ncclInProgress : ncclSuccess;
  if (pending) std::exchange(pending, nullptr)();
  return ncclSuccess;
}
ncclResult_t ncclAllGather(const void*, void* all, std::size_t bytes, ncclDataType_t, ncclComm_t,
                           cudaStream_t) {
  pending = [=] {
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, all, static_cast<int>(bytes), MPI_BYTE,
                  MPI_COMM_WORLD);
  };
  if (!is_blocking) return ncclInProgress;
  std::exchange(pending, nullptr)();
  return ncclSuccess;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#endif

namespace {

// A non-blocking one is still starting up on return.
ncclComm_t connect_ranks(bool blocking) {
  // NCCL before 2.30 refuses two ranks on one GPU, unless it takes them to be on separate hosts.
  // They then talk over the loopback interface.
  setenv("NCCL_HOSTID", ("rank" + std::to_string(world::get().rank)).c_str(), 1);
  setenv("NCCL_SOCKET_IFNAME", "lo", 1);
  setenv("NCCL_IB_DISABLE", "1", 1);
  ncclUniqueId id{};
  if (world::get().rank == 0) REQUIRE(ncclGetUniqueId(&id) == ncclSuccess);
  MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = blocking ? 1 : 0;
  ncclComm_t ranks = nullptr;
  const ncclResult_t status =
      ncclCommInitRankConfig(&ranks, world::get().size, id, world::get().rank, &config);
  REQUIRE((status == ncclSuccess || status == ncclInProgress));
  return ranks;
}

}  // namespace

TEST_CASE("all_reduce_into acts as if the ranks' inputs were joined", "[nccl]") {
  for (const bool blocking : {true, false}) {
    CAPTURE(blocking);
    ncclComm_t ranks = connect_ranks(blocking);
    const gpu::stream stream;
    check_across_ranks([&](auto mine, auto which) {
      gpu::device_buffer<gpu::result_t<float, decltype(which)>> out(1);
      gpu::all_reduce_into(mine, out, which, ranks, stream);
      return out.to_host(stream)[0];
    });

    gpu::device_buffer<float> sum(1);
    const on_device<float> one{1};
    gpu::all_reduce_into(one, sum, ranks, 0);  // NOLINT(modernize-use-nullptr): people write this
    CHECK(sum.to_host()[0] == static_cast<float>(world::get().size));
    ncclCommDestroy(ranks);
  }
}

#if !defined(GPUPRIM_EMULATED)
TEST_CASE("a first call does not wait for a late rank", "[nccl]") {
  ncclComm_t ranks = connect_ranks(true);
  const gpu::stream stream;
  const on_device<int> one{1};
  gpu::device_buffer<std::int64_t> sum(1);
  gpu::device_buffer<gpu::indexed<int>> best(1);
  gpu::all_reduce_into(one, sum, ranks, stream);  // NCCL itself waits, to connect
  stream.synchronize();

  // The other ranks start only when the first one's call has returned.
  if (world::get().rank != 0) MPI_Barrier(MPI_COMM_WORLD);
  gpu::all_reduce_into(one, best, gpu::op::argmin{}, ranks, stream);
  if (world::get().rank == 0) MPI_Barrier(MPI_COMM_WORLD);
  CHECK(best.to_host(stream)[0].index == 0);
  ncclCommDestroy(ranks);
}
#endif
