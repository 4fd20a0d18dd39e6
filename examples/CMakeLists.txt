file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} [0-9]*.cu)
list(TRANSFORM sources REPLACE "\\.cu$" "" OUTPUT_VARIABLE examples)
set(with_graphs 14_conjugate_gradients 25_filter_then_aggregate)
list(REMOVE_ITEM examples ${with_graphs} 18_mpi_energy)

# Each example checks its own answer. Without a GPU it aborts with a gpu::error; the shell turns
# that into an exit, which CTest can then count as a skip.
function(add_example_test name example)
  gpuprim_add_test(example.${name} sh -c "\"$0\" \"$@\" || exit 1" $<TARGET_FILE:${example}> ${ARGN})
endfunction()

foreach(example IN LISTS examples)
  gpuprim_add_program(${example} ${example}.cu)
  if(NOT example STREQUAL 08_ladder)
    add_example_test(${example} ${example})
  endif()
endforeach()
gpuprim_add_test(example.06_file_sum.files ${PROJECT_SOURCE_DIR}/test/examples/file_sum.sh
                 $<TARGET_FILE:06_file_sum>)
foreach(n 1 257 20001)
  add_example_test(08_ladder.${n} 08_ladder ${n})
endforeach()

foreach(example IN LISTS with_graphs)
  if(GPUPRIM_EMULATOR)
    gpuprim_add_lint_only(${example} ${example}.cu)
    gpuprim_add_skip(example.${example} "graphs need a GPU")
  else()
    gpuprim_add_program(${example} ${example}.cu)
    add_example_test(${example} ${example})
  endif()
endforeach()

if(MPI_FOUND)
  gpuprim_add_program(18_mpi_energy 18_mpi_energy.cu)
  target_link_libraries(18_mpi_energy PRIVATE MPI::MPI_CXX)
  gpuprim_add_mpi_test(example.18_mpi_energy 3 18_mpi_energy)
else()
  gpuprim_add_skip(example.18_mpi_energy "MPI is not installed")
endif()

gpuprim_add_test(example.pytorch ${CMAKE_CURRENT_SOURCE_DIR}/pytorch/check.py)
gpuprim_add_test(example.cupy ${CMAKE_CURRENT_SOURCE_DIR}/cupy/normalise_rows.py)
