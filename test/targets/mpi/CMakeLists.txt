set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/targets")
add_compile_options(-O1 -g -D_GNU_SOURCE)

add_executable(mpi_host_shell host_shell.c)
add_executable(mpi_stand_in_launcher stand_in_launcher.c)
add_custom_target(mpi_targets DEPENDS mpi_host_shell mpi_stand_in_launcher)

# Without an implementation its tests say so: they are skipped, or fail in CI.
foreach(mpi openmpi mpich)
  find_program(HPCSAMPLE_MPICC_${mpi} mpicc.${mpi})
  if(NOT HPCSAMPLE_MPICC_${mpi})
    continue()
  endif()
  foreach(program unequal hang)
    set(output "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${program}_${mpi}")
    add_custom_command(OUTPUT "${output}" DEPENDS ${program}.c VERBATIM
      COMMAND "${CMAKE_COMMAND}" -E make_directory "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
      COMMAND "${HPCSAMPLE_MPICC_${mpi}}" -O1 -g -o "${output}" "${CMAKE_CURRENT_SOURCE_DIR}/${program}.c")
    add_custom_target(mpi_${program}_${mpi} DEPENDS "${output}")
    add_dependencies(mpi_targets mpi_${program}_${mpi})
  endforeach()
endforeach()
