set(GPUPRIM_NEWER_CCCL "" CACHE PATH
    "A second CCCL to time: the folder that holds its cub, thrust and cuda folders")

find_package(benchmark REQUIRED)

set(sources main.cu sums.cu integers.cu floats.cu composed.cu elementwise.cu segments.cu axes.cu
            batches.cu host_memory.cu cliffs/narrow.cu cliffs/floats.cu cliffs/composed.cu
            cliffs/exact.cu cliffs/wide.cu composing.cu transform_rows.cu scans.cu
            selection.cu cliffs/scans.cu)
if(GPUPRIM_EMULATOR)
  gpuprim_add_lint_only(benchmarks ${sources} tuning.cu)
  return()
endif()

# nvcc may use GCC 12, which sees an overlap in "text" + std::string.
add_compile_options(-Xcompiler=-Wno-restrict)

gpuprim_add_program(benchmarks ${sources})
target_link_libraries(benchmarks PRIVATE benchmark::benchmark CUDA::cublas)

gpuprim_add_program(tuning tuning.cu)
set_property(TARGET tuning PROPERTY EXCLUDE_FROM_ALL ON) # it takes as long as half the rest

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
