#include <gpuprim/nccl.cuh>

#include <cstdlib>

#include "support.cuh"

using namespace test;

#if defined(GPUPRIM_EMULATED)
// NCCL needs a GPU, so on the emulator MPI carries its bytes.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
ncclResult_t ncclGetUniqueId(ncclUniqueId*) { return ncclSuccess; }
ncclResult_t ncclCommInitRank(ncclComm_t*, int, ncclUniqueId, int) { return ncclSuccess; }
ncclResult_t ncclCommDestroy(ncclComm_t) { return ncclSuccess; }
const char* ncclGetErrorString(ncclResult_t) { return "an emulated error"; }
ncclResult_t ncclCommCount(ncclComm_t, int* count) {
  return ncclResult_t(MPI_Comm_size(MPI_COMM_WORLD, count));
}
ncclResult_t ncclCommUserRank(ncclComm_t, int* rank) {
  return ncclResult_t(MPI_Comm_rank(MPI_COMM_WORLD, rank));
}
ncclResult_t ncclAllGather(const void*, void* all, std::size_t bytes, ncclDataType_t, ncclComm_t,
                           cudaStream_t) {
  return ncclResult_t(MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, all, static_cast<int>(bytes),
                                    MPI_BYTE, MPI_COMM_WORLD));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#endif

TEST_CASE("all_reduce_into acts as if the ranks' inputs were joined", "[nccl]") {
  // NCCL before 2.30 refuses two ranks on one GPU, unless it takes them to be on separate hosts.
  // They then talk over the loopback interface.
  setenv("NCCL_HOSTID", ("rank" + std::to_string(world::get().rank)).c_str(), 1);
  setenv("NCCL_SOCKET_IFNAME", "lo", 1);
  setenv("NCCL_IB_DISABLE", "1", 1);
  ncclUniqueId id{};
  if (world::get().rank == 0) REQUIRE(ncclGetUniqueId(&id) == ncclSuccess);
  MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
  ncclComm_t ranks = nullptr;
  REQUIRE(ncclCommInitRank(&ranks, world::get().size, id, world::get().rank) == ncclSuccess);

  const gpu::stream stream;
  check_across_ranks([&](span<float> mine, auto which) {
    gpu::device_buffer<gpu::result_t<float, decltype(which)>> out(1);
    gpu::all_reduce_into(mine, out, which, ranks, stream);
    return out.to_host(stream)[0];
  });
  ncclCommDestroy(ranks);
}
