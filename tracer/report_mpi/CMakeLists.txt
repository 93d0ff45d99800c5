# hpcsample-report-openmpi and hpcsample-report-mpich, for each whose compiler wrapper is found.
# CMake's FindMPI can describe only one MPI at a time.
add_custom_target(report_mpi)
if(NOT HPCSAMPLE_WITH_MPI)
  return()
endif()

find_program(HPCSAMPLE_MPICC mpicc)
find_program(HPCSAMPLE_MPICC_openmpi mpicc.openmpi)
find_program(HPCSAMPLE_MPICC_mpich mpicc.mpich)

foreach(wrapper IN ITEMS "${HPCSAMPLE_MPICC}" "${HPCSAMPLE_MPICC_openmpi}" "${HPCSAMPLE_MPICC_mpich}")
  execute_process(COMMAND "${wrapper}" -show OUTPUT_VARIABLE shown RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    continue()
  endif()
  # Only Open MPI's wrapper has this option.
  execute_process(COMMAND "${wrapper}" --showme:version RESULT_VARIABLE is_mpich OUTPUT_QUIET ERROR_QUIET)
  set(program hpcsample-report-openmpi)
  if(is_mpich)
    set(program hpcsample-report-mpich)
  endif()

  separate_arguments(words UNIX_COMMAND "${shown}")
  set(includes ${words})
  list(FILTER includes INCLUDE REGEX "^-I")
  list(TRANSFORM includes REPLACE "^-I" "")
  set(folders ${words})
  list(FILTER folders INCLUDE REGEX "^-L")
  list(TRANSFORM folders REPLACE "^-L" "")
  set(libraries ${words})
  list(FILTER libraries INCLUDE REGEX "^-l")
  # Debian installs the wrappers with the runtime, and the headers apart.
  unset(HPCSAMPLE_MPI_HEADER CACHE)
  find_file(HPCSAMPLE_MPI_HEADER mpi.h HINTS ${includes} NO_DEFAULT_PATH)
  if(TARGET ${program} OR NOT HPCSAMPLE_MPI_HEADER)
    continue()
  endif()

  message(STATUS "Building ${program} for ${wrapper}")
  add_executable(${program} main.cpp)
  target_include_directories(${program} SYSTEM PRIVATE ${includes})
  target_compile_definitions(${program} PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_directories(${program} PRIVATE ${folders})
  target_link_libraries(${program} PRIVATE hpcsample_cli_report ${libraries})
  set_target_properties(${program} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${HPCSAMPLE_HELPER_DIR}")
  add_dependencies(report_mpi ${program})
endforeach()
