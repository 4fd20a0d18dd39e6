set(GPUPRIM_REFERENCE_DATA "$ENV{GPUPRIM_REFERENCE_DATA}" CACHE PATH
    "Folder of the public reference data; the tests that read it are skipped without it")

find_package(Catch2 REQUIRED)
find_library(GMP_LIBRARY gmp)

add_library(gpuprim_test_main STATIC support/main.cu)
gpuprim_configure(gpuprim_test_main)
if(GPUPRIM_SANITIZE) # this is only Catch2's own code
  set_property(SOURCE support/main.cu PROPERTY COMPILE_OPTIONS -fno-sanitize=all)
  set_property(SOURCE support/main.cu PROPERTY SKIP_PRECOMPILE_HEADERS ON)
endif()
target_include_directories(gpuprim_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(gpuprim_test_main PUBLIC GPUPRIM_CATCH_VERSION=${Catch2_VERSION_MAJOR})
target_link_libraries(gpuprim_test_main PUBLIC Catch2::Catch2)

# The same tests run on the emulator and on a GPU. Each file's tests carry its name as their tag.
set(topics arrays axes batch collectives composition counted elements elementwise exact flat_inputs
           inputs kernel_scans multi_stream operators overflow planners runtime scan_axes scans
           segments selection skeleton statistics transform_rows)
if(GPUPRIM_EMULATOR)
  list(APPEND topics devices launches scheduler)
endif()
if(GMP_LIBRARY)
  list(APPEND topics estimates exact_oracle)
else()
  gpuprim_add_skip(unit.estimates "GMP is not installed")
  gpuprim_add_skip(unit.exact_oracle "GMP is not installed")
endif()
list(TRANSFORM topics REPLACE ".+" "unit/\\0.cu" OUTPUT_VARIABLE sources)
gpuprim_add_program(unit_tests ${sources} unit/reference_data.cu)
target_link_libraries(unit_tests PRIVATE gpuprim_test_main $<$<BOOL:${GMP_LIBRARY}>:${GMP_LIBRARY}>)
list(APPEND topics threads)
if(GPUPRIM_EMULATOR)
  list(APPEND topics first_workspace) # only the emulator counts allocations
endif()
foreach(topic IN LISTS topics)
  gpuprim_add_test(unit.${topic} unit_tests "[${topic}]")
endforeach()
if(GPUPRIM_REFERENCE_DATA)
  gpuprim_add_test(unit.reference_data unit_tests "[reference_data]")
  set_property(TEST unit.reference_data PROPERTY ENVIRONMENT GPUPRIM_REFERENCE_DATA=${GPUPRIM_REFERENCE_DATA})
else()
  gpuprim_add_skip(unit.reference_data "GPUPRIM_REFERENCE_DATA is not set")
endif()

# What the emulator cannot show. Each topic runs in a process of its own.
set(gpu_topics chains contexts fault first_capture graphs late ordering reset resources scale stress
               two_devices waits)
set(gpu_sources gpu/contexts.cu gpu/graphs.cu gpu/ordering.cu gpu/resources.cu gpu/scale.cu
                gpu/scans.cu gpu/stress.cu gpu/waits.cu)
if(GPUPRIM_EMULATOR)
  gpuprim_add_lint_only(gpu_tests ${gpu_sources})
  foreach(topic IN LISTS gpu_topics)
    gpuprim_add_skip(gpu.${topic} "this needs a GPU")
  endforeach()
else()
  gpuprim_add_program(gpu_tests ${gpu_sources})
  foreach(topic IN LISTS gpu_topics)
    gpuprim_add_test(gpu.${topic} gpu_tests "[${topic}]")
  endforeach()
  set_property(TEST gpu.stress PROPERTY RUN_SERIAL ON) # it watches and exhausts device memory
  set_property(TEST gpu.chains PROPERTY RUN_SERIAL ON) # it holds most of the GPU
endif()
target_link_libraries(gpu_tests PRIVATE gpuprim_test_main ${CMAKE_DL_LIBS})

if(NOT GPUPRIM_EMULATOR)
  # Such a kernel has no wait in it, so its launch must not overlap another.
  gpuprim_add_program(old_ptx_tests gpu/ordering.cu)
  set_property(TARGET old_ptx_tests PROPERTY CUDA_ARCHITECTURES 80-virtual)
  target_link_libraries(old_ptx_tests PRIVATE gpuprim_test_main)
  gpuprim_add_test(gpu.old_ptx old_ptx_tests "[ordering]")
endif()

add_subdirectory(ranks)
add_subdirectory(builds)
