// What CUDA knows about a pointer.
#pragma once

#include <gpuprim/runtime/driver.cuh>

GPUPRIM_BEGIN_PER_BUILD(runtime)

// No two allocations of a process have the same id. It is 0 where there is none.
inline unsigned long long allocation_id(const void* pointer, const char* call) {
  CUpointer_attribute wanted = CU_POINTER_ATTRIBUTE_BUFFER_ID;
  unsigned long long id = 0;
  void* answer = &id;
  throw_on_driver_error(driver::get(call).pointer_attributes(
                            1, &wanted, &answer, reinterpret_cast<CUdeviceptr>(pointer)),
                        call);
  return id;
}

struct memory_facts {
  CUdeviceptr address = 0;  // for the current device; 0 if that cannot reach the memory
  unsigned type = 0;        // a CUmemorytype, or 0 if CUDA does not know the memory
  CUdeviceptr first = 0;    // of the allocation, if that was asked for
  std::size_t bytes = 0;

  bool is_ordinary() const { return type == 0; }

  memory_facts() = default;
  memory_facts(const void* pointer, const char* call, bool with_allocation = false) {
    CUpointer_attribute wanted[] = {
        CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void* answers[] = {&address, &type, &first, &bytes};
    throw_on_driver_error(
        driver::get(call).pointer_attributes(with_allocation ? 4 : 2, wanted, answers,
                                             reinterpret_cast<CUdeviceptr>(pointer)),
        call);
  }
};

// To ask CUDA takes about 80 ns, and the arrays of a long list mostly share a few allocations.
class recent_allocations {
 public:
  memory_facts facts_about(const void* pointer, const char* call) {
    const auto address = reinterpret_cast<CUdeviceptr>(pointer);
    for (int k = 0; k < detail::min_of(seen_, most); ++k) {
      if (address - known_[k].first >= known_[k].bytes) continue;
      memory_facts facts = known_[k];
      facts.address = address;
      return facts;
    }
    const memory_facts facts(pointer, call, ++questions_ > few_questions);
    if (facts.bytes > 0 && facts.address == address) known_[seen_++ % most] = facts;
    return facts;
  }

 private:
  static constexpr int few_questions = 4;  // as a call without a list has
  static constexpr int most = 16;

  memory_facts known_[most];
  int seen_ = 0;
  int questions_ = 0;
};

GPUPRIM_END_PER_BUILD
