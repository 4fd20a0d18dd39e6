// copy_if and reduce_by_key, against CUB and the limit.
#include "selection.cuh"

namespace bench {
namespace {

void add_copy_if(std::size_t size, int percent, double target, double share = 0) {
  add_row("copy_if/" + std::to_string(percent) + "% of " + size_name(size) + "/stream", [=] {
    row work = copy_if_row(size, percent);
    work.target_share = share;
    add_copy_if_peers(work, size, percent, target);
    return work;
  });
}

void add_by_key(std::size_t size, std::size_t length, double target, double share = 0) {
  add_row("by_key/runs of " + std::to_string(length) + " in " + size_name(size) + "/stream", [=] {
    row work = by_key_row(op::sum{}, {size, [=] { return length; }}, target);
    work.target_share = share;
    return work;
  });
}

}  // namespace

void add_selection_rows(draws& draw) {
  for (const unsigned bits : {10U, 13U, 16U}) {
    add_copy_if(1U << bits, 50, 2);
    add_by_key(1U << bits, 10, 2);
  }
  add_copy_if(4 * total, 50, 1, 0.88);
  add_copy_if(total, 1, 1, 0.88);
  for (const std::size_t length : {4U, 100U, 100000U}) add_by_key(total, length, 1, 0.88);
  for (int k = 0; k < 3; ++k) {
    const std::size_t size = draw.between(1e5, 5e7);
    add_copy_if(size, static_cast<int>(draw.below(101)), 1);
    add_by_key(size, draw.between(1, 1e4), 1);
  }
}

}  // namespace bench
