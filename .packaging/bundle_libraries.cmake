# Run by CPack. Adds every library but the C library to the tarball, so that it runs on a bare node.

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
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so")

set(bundle "${tree}/${CPACK_HPCSAMPLE_BUNDLE_DIR}")
file(MAKE_DIRECTORY "${bundle}/licenses")
foreach(library IN LISTS libraries)
  get_filename_component(name "${library}" NAME)
  get_filename_component(real "${library}" REALPATH)
  configure_file("${real}" "${bundle}/${name}" COPYONLY)

  get_filename_component(real_name "${real}" NAME)
  execute_process(COMMAND dpkg-query --search "*/${real_name}" OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  if(package AND EXISTS "/usr/share/doc/${package}/copyright")
    configure_file("/usr/share/doc/${package}/copyright" "${bundle}/licenses/${name}.txt" COPYONLY)
  else()
    message(STATUS "No licence text found for ${name}: add it before passing the tarball on")
  endif()
endforeach()
