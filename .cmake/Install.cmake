# The installed tree, which may be moved, and the packages made of it.

set(HPCSAMPLE_BUNDLE_DIR "lib/hpcsample")

# CMake leaves folders of the checkout out of an installed RPATH, but quickstart fetches libraries
# into one.
set(fetched_folders)
get_property(libraries GLOBAL PROPERTY HPCSAMPLE_LIBRARIES)
foreach(library IN LISTS libraries)
  cmake_path(IS_PREFIX PROJECT_SOURCE_DIR "${library}" is_fetched)
  if(is_fetched)
    cmake_path(GET library PARENT_PATH folder)
    list(APPEND fetched_folders "${folder}")
  endif()
endforeach()
list(REMOVE_DUPLICATES fetched_folders)

# RPATH rather than RUNPATH: it also serves our libraries' own dependencies, and the
# LD_LIBRARY_PATH that a job sets for its program cannot swap them.
function(hpcsample_install_program target folder)
  file(RELATIVE_PATH to_bundle "/${folder}" "/${HPCSAMPLE_BUNDLE_DIR}")
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${to_bundle}" ${fetched_folders})
  set_property(TARGET ${target} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
  set_property(TARGET ${target} APPEND PROPERTY LINK_OPTIONS "LINKER:--disable-new-dtags")
  install(TARGETS ${target} RUNTIME DESTINATION "${folder}" ${ARGN})
endfunction()

hpcsample_install_program(hpcsample bin)
hpcsample_install_program(hpcfnbounds "${HPCSAMPLE_HELPER_DIR}")
foreach(program hpcsample-report-openmpi hpcsample-report-mpich)
  if(TARGET ${program})
    hpcsample_install_program(${program} "${HPCSAMPLE_HELPER_DIR}" OPTIONAL)
  endif()
endforeach()
hpcsample_install_program(hpcunpack "${HPCSAMPLE_HELPER_DIR}")

# The man pages come from the tables that parse the options.
# A cross build has them only if it is given an hpcsample that runs here.
set(man_pages)
set(man_writer hpcsample)
if(CMAKE_CROSSCOMPILING)
  set(man_writer "${HPCSAMPLE_NATIVE_PROGRAM}")
endif()
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/man")
foreach(command "" report diff stacks doctor)
  if(NOT man_writer)
    break()
  endif()
  string(JOIN "-" page hpcsample ${command})
  add_custom_command(OUTPUT man/${page}.1 DEPENDS "${man_writer}"
                     COMMAND "${man_writer}" ${command} --help=man > man/${page}.1)
  list(APPEND man_pages "${PROJECT_BINARY_DIR}/man/${page}.1")
endforeach()
add_custom_target(man_pages ALL DEPENDS ${man_pages})
install(FILES ${man_pages} DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")

install(FILES .packaging/completion.bash RENAME hpcsample
        DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
install(FILES .packaging/completion.zsh RENAME _hpcsample
        DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/site-functions")

set(module_folder "${CMAKE_INSTALL_DATADIR}/modulefiles/hpcsample")
file(RELATIVE_PATH prefix_from_module "/${module_folder}" "/")
configure_file(.packaging/modulefile.in modulefile @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/modulefile" RENAME "${PROJECT_VERSION}"
        DESTINATION "${module_folder}")

install(FILES README.md DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(DIRECTORY docs DESTINATION "${CMAKE_INSTALL_DOCDIR}")

set(CPACK_GENERATOR TGZ)
find_program(HPCSAMPLE_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(HPCSAMPLE_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_FILE_NAME "hpcsample-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_CONTACT "The hpcsample project")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS "${PROJECT_SOURCE_DIR}/.packaging/bundle_libraries.cmake")
set(CPACK_HPCSAMPLE_BUNDLE_DIR "${HPCSAMPLE_BUNDLE_DIR}")
set(CPACK_HPCSAMPLE_PROGRAMS bin/hpcsample "${HPCSAMPLE_HELPER_DIR}/hpcfnbounds"
    "${HPCSAMPLE_HELPER_DIR}/hpcunpack")
get_property(CPACK_HPCSAMPLE_HEADERS GLOBAL PROPERTY HPCSAMPLE_HEADERS)
set(CPACK_HPCSAMPLE_PROCESSOR "${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_HPCSAMPLE_STRIP "${CMAKE_STRIP}")
set(CPACK_HPCSAMPLE_OBJDUMP "${CMAKE_OBJDUMP}")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Samples the stacks of a program, its threads and its MPI ranks through ptrace,
writes HPCToolkit measurement files, and reports where the time went.")
include(CPack)
