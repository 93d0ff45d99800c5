add_executable(planted planted.c)
target_compile_options(planted PRIVATE -O2 -g -fopenmp -D_GNU_SOURCE)
target_link_options(planted PRIVATE -fopenmp)
set_target_properties(planted PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/targets")
add_custom_target(findings_targets DEPENDS planted)

# Without Open MPI the tests of heat say so: they are skipped, or fail in CI.
find_program(HPCSAMPLE_MPICXX mpicxx.openmpi)
if(HPCSAMPLE_MPICXX)
  set(source "${PROJECT_SOURCE_DIR}/test/bench/workloads/heat.cpp")
  set(flags_of_heat)
  set(flags_of_heat_fixed -DFIX_ORDER -DFIX_SERIAL -DFIX_BALANCE -DFIX_IO -DFIX_LEAK)
  foreach(program heat heat_fixed)
    set(output "${PROJECT_BINARY_DIR}/targets/${program}")
    add_custom_command(OUTPUT "${output}" DEPENDS "${source}" VERBATIM
      COMMAND "${CMAKE_COMMAND}" -E make_directory "${PROJECT_BINARY_DIR}/targets"
      COMMAND "${HPCSAMPLE_MPICXX}" -O3 -g -fopenmp -DOMPI_SKIP_MPICXX ${flags_of_${program}}
              -o "${output}" "${source}")
    add_custom_target(findings_${program} DEPENDS "${output}")
    add_dependencies(findings_targets findings_${program})
  endforeach()
endif()
