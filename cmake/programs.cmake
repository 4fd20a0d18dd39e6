# How this repository builds its own programs: with nvcc, or for the CPU emulator.
option(GPUPRIM_EMULATOR "Run kernels on the CPU emulator instead of a GPU" OFF)
option(GPUPRIM_SANITIZE "Build the emulator's programs with ASan and UBSan" OFF)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
find_package(CUDAToolkit 12.4 REQUIRED)
find_package(Threads REQUIRED)

set(GPUPRIM_WARNINGS -Wall -Wextra -Wconversion -Wshadow)
add_library(gpuprim_program INTERFACE)
target_link_libraries(gpuprim_program INTERFACE gpuprim::gpuprim Threads::Threads)

if(GPUPRIM_EMULATOR)
  add_subdirectory(test/emulator)
  target_compile_options(gpuprim_program INTERFACE ${GPUPRIM_WARNINGS})
else()
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    execute_process(COMMAND nvidia-smi -L RESULT_VARIABLE no_gpu OUTPUT_QUIET ERROR_QUIET)
    if(no_gpu)
      set(CMAKE_CUDA_ARCHITECTURES 90)
    else()
      set(CMAKE_CUDA_ARCHITECTURES native)
    endif()
  endif()
  enable_language(CUDA)
  set(CMAKE_CUDA_STANDARD ${CMAKE_CUDA_STANDARD_LATEST}) # 23 from nvcc 13.3 on, else 20
  list(JOIN GPUPRIM_WARNINGS "," host_warnings)
  target_compile_options(gpuprim_program INTERFACE
    "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;-Xcompiler=${host_warnings}>")
  target_link_libraries(gpuprim_program INTERFACE CUDA::cudart_static)
endif()

# Makes `target`, a program or library of .cu files, use gpuprim on the GPU or on the emulator.
function(gpuprim_configure target)
  if(GPUPRIM_EMULATOR)
    get_target_property(sources ${target} SOURCES)
    set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
    target_link_libraries(${target} PRIVATE gpuprim_emulator)
    target_precompile_headers(${target} REUSE_FROM gpuprim_precompiled)
  endif()
  target_link_libraries(${target} PRIVATE gpuprim_program)
endfunction()

function(gpuprim_add_program name)
  add_executable(${name} ${ARGN})
  gpuprim_configure(${name})
endfunction()

# Sources that cannot run on the emulator. They are never built; clang-tidy reads their commands.
function(gpuprim_add_lint_only name)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  gpuprim_configure(${name})
endfunction()

# A program that cannot run here exits with 77, or says that it found no GPU.
function(gpuprim_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
    SKIP_REGULAR_EXPRESSION "cudaErrorNoDevice;cudaErrorInsufficientDriver")
endfunction()

function(gpuprim_add_skip name reason)
  gpuprim_add_test(${name} sh -c "echo 'Skipped: ${reason}.' && exit 77")
endfunction()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)

# Open MPI leaks at exit, refuses root, and counts cores unless told otherwise.
function(gpuprim_add_mpi_test name ranks program)
  gpuprim_add_test(${name} ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${program}> ${ARGN})
  set_property(TEST ${name} PROPERTY ENVIRONMENT ASAN_OPTIONS=detect_leaks=0
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_btl=self,vader
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
endfunction()
