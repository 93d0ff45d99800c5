# Run by CPack. Adds every library but the C library to the tarball, so that it runs on a bare node.

cmake_policy(VERSION 3.20)
if(POLICY CMP0207)
  cmake_policy(SET CMP0207 NEW)
endif()

# These belong to the MPIs of the machine that built them, on which no package should depend.
file(GLOB_RECURSE mpi_programs "${CPACK_TEMPORARY_DIRECTORY}/hpcsample-report-*")
if(mpi_programs)
  file(REMOVE ${mpi_programs})
endif()

if(NOT CPACK_GENERATOR STREQUAL "TGZ")
  return()
endif()

set(tree "${CPACK_TEMPORARY_DIRECTORY}")
set(programs ${CPACK_HPCSAMPLE_PROGRAMS})
list(TRANSFORM programs PREPEND "${tree}/")
set(CMAKE_GET_RUNTIME_DEPENDENCIES_COMMAND "${CPACK_HPCSAMPLE_OBJDUMP}")
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so"
     CONFLICTING_DEPENDENCIES_PREFIX twice)
# One file may be reached by several paths.
foreach(name IN LISTS twice_FILENAMES)
  list(GET twice_${name} 0 library)
  list(APPEND libraries "${library}")
endforeach()

set(bundle "${tree}/${CPACK_HPCSAMPLE_BUNDLE_DIR}")
set(copies)
foreach(library IN LISTS libraries)
  get_filename_component(name "${library}" NAME)
  get_filename_component(real "${library}" REALPATH)
  configure_file("${real}" "${bundle}/${name}" COPYONLY NO_SOURCE_PERMISSIONS)
  list(APPEND copies "${bundle}/${name}")
endforeach()
execute_process(COMMAND "${CPACK_HPCSAMPLE_STRIP}" ${copies} COMMAND_ERROR_IS_FATAL ANY)

execute_process(RESULT_VARIABLE lacks_licence COMMAND "${CMAKE_CURRENT_LIST_DIR}/licenses"
                "${bundle}/licenses" ${libraries} ${CPACK_HPCSAMPLE_HEADERS})

# The rest is for .packaging/portable, whose tarball is meant to be passed on.
if(NOT CPACK_HPCSAMPLE_PATCHELF)
  return()
endif()
if(lacks_licence)
  message(FATAL_ERROR "The tarball would lack a licence.")
endif()

# No folder of the build machine may stay. The C library's folders are named because the loader
# searches RPATH before a job's LD_LIBRARY_PATH, and its default folders after it.
foreach(file IN LISTS programs copies)
  get_filename_component(folder "${file}" DIRECTORY)
  file(RELATIVE_PATH to_bundle "${folder}" "${bundle}")
  set(path "$ORIGIN/${to_bundle}")
  if(file IN_LIST programs)
    string(APPEND path ":/lib/${CPACK_HPCSAMPLE_PROCESSOR}-linux-gnu:/lib64")
  endif()
  execute_process(COMMAND "${CPACK_HPCSAMPLE_PATCHELF}" --force-rpath --set-rpath "${path}" "${file}"
                  COMMAND_ERROR_IS_FATAL ANY)
endforeach()
