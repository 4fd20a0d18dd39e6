# The headers inside other people's builds.
gpuprim_add_test(builds.layers ${CMAKE_CURRENT_SOURCE_DIR}/check_layers.sh)

if(GPUPRIM_EMULATOR)
  gpuprim_add_lint_only(build_tests smoke.cu elsewhere.cu load_libraries.cu misuse.cu
                        float_operators.cu namespaces.cu nvrtc.cu)
  gpuprim_add_skip(builds "these need the gpu or nvcc preset")
  return()
endif()

# The oldest standard that the headers promise.
set(CMAKE_CUDA_STANDARD 17)

# ---- Every public header alone. The MPI and NCCL tests start with theirs.
file(GLOB headers RELATIVE ${PROJECT_SOURCE_DIR}/include/gpuprim ${PROJECT_SOURCE_DIR}/include/gpuprim/*.cuh)
list(REMOVE_ITEM headers mpi.cuh nccl.cuh)
add_library(headers_alone OBJECT)
gpuprim_configure(headers_alone)
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT alone/${header}.cu CONTENT "#include <gpuprim/${header}>\n")
  target_sources(headers_alone PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/alone/${header}.cu)
endforeach()

# ---- Flags
function(add_smoke_test name)
  gpuprim_add_program(smoke_${name} smoke.cu elsewhere.cu)
  target_compile_options(smoke_${name} PRIVATE ${ARGN})
  gpuprim_add_test(builds.${name} smoke_${name})
endfunction()

add_smoke_test(rdc)
add_smoke_test(device_debug -G)
add_smoke_test(rdc_debug -G)
set_property(TARGET smoke_rdc smoke_rdc_debug PROPERTY CUDA_SEPARABLE_COMPILATION ON)
add_smoke_test(fast_math --use_fast_math -DGPUPRIM_ENABLE_NVTX)
add_smoke_test(per_thread --default-stream=per-thread -Xcompiler=-fno-exceptions)
add_smoke_test(hostile_macros -DHOSTILE_MACROS -D__CUDA_NO_HALF_OPERATORS__ -D__CUDA_NO_HALF2_OPERATORS__
               -D__CUDA_NO_HALF_CONVERSIONS__ -D__CUDA_NO_BFLOAT16_CONVERSIONS__)

set(nvcc ${CMAKE_CUDA_COMPILER} -std=c++17 -I${PROJECT_SOURCE_DIR}/include)
gpuprim_add_test(builds.fast_math_changes_no_instruction ${CMAKE_CURRENT_SOURCE_DIR}/same_ptx.sh
                 ${nvcc} -arch=sm_90 ${CMAKE_CURRENT_SOURCE_DIR}/float_operators.cu)

foreach(choice GPUPRIM_NO_GPU_NAMESPACE WITH_GPU_NAMESPACE)
  add_library(namespaces_${choice} OBJECT namespaces.cu)
  gpuprim_configure(namespaces_${choice})
  target_compile_definitions(namespaces_${choice} PRIVATE ${choice})
endforeach()

gpuprim_add_program(containers containers.cu)
target_compile_features(containers PRIVATE cuda_std_20)
gpuprim_add_test(builds.containers_in_cpp20 containers)

# ---- Other compilers. CUDA 13 keeps libcu++ in include/cccl.
list(GET CUDAToolkit_INCLUDE_DIRS 0 cuda_include)
set(includes -I${PROJECT_SOURCE_DIR}/include -I${cuda_include} -I${cuda_include}/cccl)

gpuprim_add_program(nvrtc nvrtc.cu)
target_link_libraries(nvrtc PRIVATE CUDA::nvrtc ${CMAKE_DL_LIBS})
gpuprim_add_test(builds.nvrtc_compiles nvrtc compile ${includes} -arch=compute_90)
gpuprim_add_test(builds.nvrtc_runs nvrtc run ${includes} -arch=compute_75)

set(GPUPRIM_CLANG "$ENV{GPUPRIM_CLANG}" CACHE FILEPATH
    "A clang++ that knows this CUDA toolkit; its test is skipped without it")
if(GPUPRIM_CLANG)
  file(GLOB_RECURSE library_headers ${PROJECT_SOURCE_DIR}/include/*.cuh)
  set(sources ${CMAKE_CURRENT_SOURCE_DIR}/smoke.cu ${CMAKE_CURRENT_SOURCE_DIR}/elsewhere.cu)
  add_custom_command(OUTPUT smoke_clang DEPENDS ${sources} ${library_headers}
    COMMAND ${GPUPRIM_CLANG} -std=c++17 -O2 -Wall -Wextra -Werror -Wno-unknown-cuda-version
            --cuda-path=${CUDAToolkit_BIN_DIR}/.. --offload-arch=sm_90 --no-offload-new-driver
            -I${PROJECT_SOURCE_DIR}/include -isystem ${cuda_include}/cccl ${sources}
            $<TARGET_FILE:CUDA::cudart_static> -ldl -lrt -pthread -o smoke_clang)
  add_custom_target(build_with_clang ALL DEPENDS smoke_clang)
  gpuprim_add_test(builds.clang ${CMAKE_CURRENT_BINARY_DIR}/smoke_clang)
else()
  gpuprim_add_skip(builds.clang "GPUPRIM_CLANG is not set")
endif()

# ---- Shared libraries that each embed the headers
foreach(library old_gpu_O0 this_gpu_O0 this_gpu_O2)
  add_library(${library} MODULE elsewhere.cu)
  gpuprim_configure(${library})
  string(REGEX MATCH "O.$" level ${library})
  target_compile_options(${library} PRIVATE -Xcompiler=-${level})
  list(APPEND libraries $<TARGET_FILE:${library}>)
endforeach()
set_property(TARGET old_gpu_O0 PROPERTY CUDA_ARCHITECTURES 75-virtual)
gpuprim_add_program(load_libraries load_libraries.cu)
gpuprim_add_test(builds.shared_libraries load_libraries ${libraries})
list(REVERSE libraries)
gpuprim_add_test(builds.shared_libraries_reversed load_libraries ${libraries})

# ---- What must not compile
foreach(group IN_DECLARATIONS IN_BODIES)
  gpuprim_add_test(misuse.${group} ${CMAKE_CURRENT_SOURCE_DIR}/expect_misuse.sh
                   ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cu ${group} ${nvcc} --extended-lambda)
endforeach()
gpuprim_add_test(misuse.host_compiler ${CMAKE_CURRENT_SOURCE_DIR}/expect_one_error.sh "as CUDA"
  ${CMAKE_CXX_COMPILER} -I${PROJECT_SOURCE_DIR}/include -x c++ -fsyntax-only
  ${CMAKE_CURRENT_SOURCE_DIR}/elsewhere.cu)

# ---- A user's project
foreach(source git archive)
  gpuprim_add_test(builds.consumer_from_${source} ${CMAKE_CURRENT_SOURCE_DIR}/consume.sh ${source}
                   ${CMAKE_CUDA_COMPILER} "${CMAKE_CUDA_ARCHITECTURES}")
endforeach()

# ---- The docs
include(snippets.cmake)
gpuprim_gather_snippets(snippets.cu)
add_library(doc_snippets OBJECT ${CMAKE_CURRENT_BINARY_DIR}/snippets.cu)
target_link_libraries(doc_snippets PRIVATE gpuprim::gpuprim)
target_compile_options(doc_snippets PRIVATE --extended-lambda -w)
if(TARGET nccl_tests)
  target_link_libraries(doc_snippets PRIVATE MPI::MPI_CXX)
  target_include_directories(doc_snippets PRIVATE ${NCCL_INCLUDE_DIR})
  target_compile_definitions(doc_snippets PRIVATE HAS_RANKS)
endif()

# ---- This folder, for CI. .ci/slow compiles every header alone.
get_directory_property(targets BUILDSYSTEM_TARGETS)
list(REMOVE_ITEM targets headers_alone)
add_custom_target(builds)
add_dependencies(builds ${targets})
