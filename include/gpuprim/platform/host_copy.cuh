// A host copy for data that the GPU reads next.
#pragma once

#include <cstddef>
#include <cstring>

#if defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h>
#endif

namespace gpuprim::detail {

// Over the bus, the GPU reads what lies dirty in a core's cache at about half the speed of memory.
// `to` is aligned to 16 bytes.
inline void copy_past_caches(unsigned char* to, const void* from, std::size_t bytes) {
  const auto* source = static_cast<const unsigned char*>(from);
  std::size_t done = 0;
#if defined(__SSE2__) || defined(_M_X64)
  for (; done + sizeof(__m128i) <= bytes; done += sizeof(__m128i)) {
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                     _mm_loadu_si128(reinterpret_cast<const __m128i*>(source + done)));
  }
  _mm_sfence();
#endif
  std::memcpy(to + done, source + done, bytes - done);
}

}  // namespace gpuprim::detail
