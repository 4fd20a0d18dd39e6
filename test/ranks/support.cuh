// One input that every rank knows, of which each holds a piece.
#pragma once

#include <gpuprim/exact.cuh>

#include <mpi.h>

#include "support/reference.cuh"

namespace test {

struct world {
  int rank = 0;
  int size = 0;

  static const world& get() {
    static const world instance;
    return instance;
  }
  ~world() { MPI_Finalize(); }

 private:
  world() {
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
  }
};

// all_reduce(input, op) must give every rank the result over all the pieces.
template <class AllReduce>
void check_across_ranks(const AllReduce& all_reduce) {
  namespace op = gpu::op;
  const auto rank = static_cast<std::size_t>(world::get().rank);
  rng random(27);
  for (const std::size_t size : {0U, 2U, 60000U}) {
    host_array<float> xs = random_values<float>(random, size);
    if (size > 0) xs[0] = -(xs[size - 1] = 1e30F);
    // Uneven pieces, of which the second is empty.
    rng cutter(size);
    std::vector<std::size_t> cuts{0, size};
    for (int k = 1; k < world::get().size; ++k) cuts.push_back(pick(cutter, 0, size));
    std::sort(cuts.begin(), cuts.end());
    if (cuts.size() > 2) cuts[1] = cuts[2];

    const on_device<float> whole(xs);
    const span<float> mine = whole.view().subspan(cuts[rank], cuts[rank + 1] - cuts[rank]);
    INFO("rank " << rank << ", size " << size);
    CHECK(agrees(op::sum{}, xs.view(), all_reduce(mine, op::sum{})));
    CHECK(agrees(op::argmax{}, xs.view(), all_reduce(mine, op::argmax{})));
    CHECK(all_reduce(mine, ordered_print{}) == ordered_print{}.of(xs));
    const on_device<std::size_t> count{mine.size()};
    CHECK(all_reduce(gpu::counted(whole.view().subspan(cuts[rank]), count.data()),
                     ordered_print{}) == ordered_print{}.of(xs));
    CHECK(same_bits(all_reduce(mine, op::exact_sum{}), gpu::reduce(whole, op::exact_sum{})));
  }
}

}  // namespace test
