find_package(Boost REQUIRED CONFIG COMPONENTS context)

add_library(gpuprim_emulator STATIC driver.cpp runtime.cpp scheduler.cpp)
# This folder comes before include/, so its platform headers replace the library's.
target_include_directories(gpuprim_emulator BEFORE PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
# CUDA 13 keeps libcu++ in include/cccl.
list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_include)
target_include_directories(gpuprim_emulator SYSTEM PUBLIC ${cuda_include} ${cuda_include}/cccl)
# Kernels read memory through vector types, as CUDA allows.
target_compile_options(gpuprim_emulator
  PUBLIC -fno-strict-aliasing -Wno-unknown-pragmas "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/emulator.hpp"
  PRIVATE -O2 ${GPUPRIM_WARNINGS})
target_link_libraries(gpuprim_emulator PRIVATE Boost::context)

if(GPUPRIM_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(gpuprim_emulator INTERFACE ${sanitizers} -g1)
  target_link_options(gpuprim_emulator INTERFACE ${sanitizers})
endif()
