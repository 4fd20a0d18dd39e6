// The shared memory of block_reduce and grid_reduce in a user's kernel, whatever kinds it calls.
// States are written before a barrier and read before the next; the result is read after that. So
// any call may follow any other at once.
#pragma once

#include <gpuprim/collective/exchange.cuh>

namespace gpuprim::detail {

struct alignas(16) user_storage {
  static constexpr int result_bytes = 64;

  batch<std::uint32_t, most_threads> states;
  batch<unsigned char, result_bytes> result;
};

template <class View>
GPUPRIM_DEVICE View& user_states() {
  static_assert(sizeof(View) <= sizeof(user_storage::states));
  return reinterpret_cast<View&>(static_shared_memory<user_storage>().states);
}
template <class View>
GPUPRIM_DEVICE View& user_result() {
  static_assert(sizeof(View) <= sizeof(user_storage::result));
  return reinterpret_cast<View&>(static_shared_memory<user_storage>().result);
}

// Every thread gets what make() gives thread 0.
template <class T, class Make>
GPUPRIM_DEVICE T broadcast(team block, const Make& make) {
  auto& slot = user_result<exchange_slots<T, 1, user_storage::result_bytes>>();
  if (block.size <= warp_size) sync_block();  // a larger block has met one since the last read
  batch<T, 1> value;
  if (block.rank == 0) value[0] = make();
  return exchange(value[0], slot, {block.rank == 0, 0}, {true, 0}, block_barrier{});
}

}  // namespace gpuprim::detail
