if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "The emulator needs GCC 16 or newer; set CXX to one.")
endif()
find_package(Boost REQUIRED CONFIG COMPONENTS context)

add_library(gpuprim_emulator STATIC driver.cpp runtime.cpp scheduler.cpp thread_block.cpp)
# This folder comes before include/, so its platform headers replace the library's.
target_include_directories(gpuprim_emulator BEFORE PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
# CUDA 13 keeps libcu++ in include/cccl.
list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_include)
target_include_directories(gpuprim_emulator SYSTEM PUBLIC ${cuda_include} ${cuda_include}/cccl)
# Kernels read memory through vector types, as CUDA allows.
target_compile_options(gpuprim_emulator
  PUBLIC -fno-strict-aliasing -Wno-unknown-pragmas
  PRIVATE -O2 ${GPUPRIM_WARNINGS})
target_precompile_headers(gpuprim_emulator PRIVATE emulator.hpp)
target_link_libraries(gpuprim_emulator PRIVATE Boost::context)

if(GPUPRIM_SANITIZE)
  # Traps and calls compile more quickly than inline checks, and a static runtime is quicker to call.
  set(sanitizers -fsanitize=address,undefined -fsanitize-trap=undefined)
  target_compile_options(gpuprim_emulator INTERFACE ${sanitizers} -g1
    $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
  target_link_options(gpuprim_emulator INTERFACE ${sanitizers} $<$<CXX_COMPILER_ID:GNU>:-static-libasan>)
endif()

# Every file of a program starts with these, which would otherwise take much of its compile time.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(gpuprim_precompiled OBJECT ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
target_link_libraries(gpuprim_precompiled PRIVATE gpuprim_emulator gpuprim_program)
target_precompile_headers(gpuprim_precompiled PRIVATE emulator.hpp <cuda_bf16.h> <cuda_fp16.h>
  <cuda/std/complex> <cuda/std/mdspan> <cuda/std/span> <algorithm> <chrono> <complex> <future>
  <map> <numeric> <random> <set> <sstream> <vector>)
