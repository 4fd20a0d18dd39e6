set(GPUPRIM_NEWER_CCCL "" CACHE PATH
    "A second CCCL to time: the folder that holds its cub, thrust and cuda folders")

find_package(benchmark REQUIRED)

add_library(benchmark_rows OBJECT main.cu sums.cu integers.cu floats.cu composed.cu elementwise.cu
                                  shapes.cu host_memory.cu)
gpuprim_configure(benchmark_rows)
target_link_libraries(benchmark_rows PUBLIC benchmark::benchmark)
if(GPUPRIM_EMULATOR)
  # Only for clang-tidy; there is nothing to time.
  set_target_properties(benchmark_rows PROPERTIES EXCLUDE_FROM_ALL ON)
  return()
endif()

add_executable(benchmarks)
target_link_libraries(benchmarks PRIVATE benchmark_rows CUDA::cublas)

function(add_peers entry)
  add_library(${entry} OBJECT peers.cu)
  target_compile_definitions(${entry} PRIVATE GPUPRIM_CCCL_ENTRY=${entry})
  target_link_libraries(benchmarks PRIVATE ${entry})
endfunction()

add_peers(toolkit_cccl)
if(GPUPRIM_NEWER_CCCL)
  add_peers(newer_cccl)
  target_include_directories(newer_cccl BEFORE PRIVATE ${GPUPRIM_NEWER_CCCL})
  set_source_files_properties(main.cu PROPERTIES COMPILE_DEFINITIONS GPUPRIM_HAS_NEWER_CCCL)
endif()
