# Finds one library of the system or the site, and says which copy it took.

include(CheckCXXSourceCompiles)
include(CMakePushCheckState)
find_package(PkgConfig QUIET)

# The groups that `pattern` captures in the first of `headers` that matches, joined by dots.
function(_hpcsample_header_version out include_dir pattern headers)
  set(${out} "" PARENT_SCOPE)
  foreach(header IN LISTS headers)
    if(EXISTS "${include_dir}/${header}")
      file(READ "${include_dir}/${header}" text)
      if(text MATCHES "${pattern}")
        string(JOIN "." version ${CMAKE_MATCH_1} ${CMAKE_MATCH_2} ${CMAKE_MATCH_3})
        set(${out} "${version}" PARENT_SCOPE)
        return()
      endif()
    endif()
  endforeach()
endfunction()

# Extends the named list with those of `candidates` that exist, unless `symbol` links as it
# is. Static archives, and shared libraries that were linked without libintl, need that.
function(_hpcsample_carry list_name symbol candidates hints)
  cmake_push_check_state(RESET)
  set(CMAKE_REQUIRED_QUIET ON)
  set(program "extern \"C\" char ${symbol}(); int main() { return ${symbol}(); }")
  set(CMAKE_REQUIRED_LIBRARIES ${${list_name}})
  string(MD5 key "${CMAKE_REQUIRED_LIBRARIES}")
  check_cxx_source_compiles("${program}" HPCSAMPLE_LINKS_${key})
  if(NOT HPCSAMPLE_LINKS_${key})
    foreach(name IN LISTS candidates)
      find_library(HPCSAMPLE_CARRIED_${name} ${name} HINTS ${hints})
      if(HPCSAMPLE_CARRIED_${name})
        list(APPEND CMAKE_REQUIRED_LIBRARIES "${HPCSAMPLE_CARRIED_${name}}")
      endif()
    endforeach()
    list(APPEND CMAKE_REQUIRED_LIBRARIES ${CMAKE_DL_LIBS} Threads::Threads)
    check_cxx_source_compiles("${program}" HPCSAMPLE_LINKS_CARRYING_${key})
    if(NOT HPCSAMPLE_LINKS_CARRYING_${key})
      unset(HPCSAMPLE_LINKS_CARRYING_${key} CACHE)
      list(JOIN candidates ", " names)
      message(SEND_ERROR "${${list_name}} cannot be linked: a library that it needs is missing. "
                         "Add the prefixes of these to CMAKE_PREFIX_PATH: ${names}.")
    endif()
    set(${list_name} "${CMAKE_REQUIRED_LIBRARIES}" PARENT_SCOPE)
  endif()
  cmake_pop_check_state()
endfunction()

# hpcsample_lacks(PROBLEM SPACK_PACKAGE DEBIAN_PACKAGE...)
# Notes something that is missing, for hpcsample_require_dependencies.
function(hpcsample_lacks problem spack)
  set_property(GLOBAL APPEND_STRING PROPERTY HPCSAMPLE_PROBLEMS "  ${problem}\n")
  set_property(GLOBAL APPEND PROPERTY HPCSAMPLE_SPACK_PACKAGES ${spack})
  set_property(GLOBAL APPEND PROPERTY HPCSAMPLE_DEBIAN_PACKAGES ${ARGN})
endfunction()

# Stops with one message if anything is missing. quickstart reads that message from missing.txt.
function(hpcsample_require_dependencies)
  file(REMOVE "${PROJECT_BINARY_DIR}/missing.txt")
  foreach(name PROBLEMS SPACK_PACKAGES DEBIAN_PACKAGES)
    get_property(${name} GLOBAL PROPERTY HPCSAMPLE_${name})
    list(JOIN ${name} " " ${name})
  endforeach()
  if(PROBLEMS)
    string(CONCAT text "hpcsample cannot be built with what is here.\n${PROBLEMS}"
      "Load the modules that have these, add their prefixes to CMAKE_PREFIX_PATH, or install them:\n"
      "  with Spack:            spack install ${SPACK_PACKAGES}\n"
      "  on Debian and Ubuntu:  apt-get install ${DEBIAN_PACKAGES}\n")
    file(WRITE "${PROJECT_BINARY_DIR}/missing.txt" "${text}")
    message(FATAL_ERROR "${text}")
  endif()
endfunction()

# hpcsample_dependency(NAME PACKAGE Name HEADER file [LIBRARIES name...]
#                      [MODULE pkg-config name] DEBIAN package... SPACK package [OPTIONAL]
#                      [VERSION_PATTERN regex VERSION_IN header... [VERSION_PREFIX text]
#                       [AT_LEAST version]] [SYMBOL function CARRIES library...])
# Defines dep::NAME. Looks in <Name>_ROOT, CMAKE_PREFIX_PATH, where pkg-config points, and the
# system's folders, in that order.
function(hpcsample_dependency name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "OPTIONAL"
    "PACKAGE;HEADER;MODULE;SPACK;VERSION_PATTERN;VERSION_PREFIX;AT_LEAST;SYMBOL"
    "LIBRARIES;DEBIAN;VERSION_IN;CARRIES")
  string(TOUPPER "${ARG_PACKAGE}" upper)
  string(TOLOWER "${ARG_PACKAGE}" lower)
  set(roots)
  foreach(spelling ${ARG_PACKAGE} ${upper} ${lower})
    list(APPEND roots ${${spelling}_ROOT} $ENV{${spelling}_ROOT})
  endforeach()
  # A process loads one copy of zlib, so later look-ups prefer the prefix that brought its own.
  set(CMAKE_PREFIX_PATH ${CMAKE_PREFIX_PATH} ${roots} PARENT_SCOPE)
  list(PREPEND CMAKE_PREFIX_PATH ${roots})
  if(PKG_CONFIG_FOUND AND ARG_MODULE)
    pkg_check_modules(HPCSAMPLE_PC_${name} QUIET ${ARG_MODULE})
  endif()

  set(include_dir ${ARG_PACKAGE}_INCLUDE_DIR)
  find_path(${include_dir} "${ARG_HEADER}" HINTS ${HPCSAMPLE_PC_${name}_INCLUDE_DIRS})
  set(problem "")
  if(NOT ${include_dir})
    set(problem "${ARG_HEADER} was not found")
  endif()
  set(libraries)
  foreach(library IN LISTS ARG_LIBRARIES)
    find_library(${ARG_PACKAGE}_${library}_LIBRARY ${library} PATH_SUFFIXES lib64
                 HINTS ${HPCSAMPLE_PC_${name}_LIBRARY_DIRS})
    list(APPEND libraries "${${ARG_PACKAGE}_${library}_LIBRARY}")
    if(NOT ${ARG_PACKAGE}_${library}_LIBRARY AND NOT problem)
      set(problem "lib${library} was not found")
    endif()
  endforeach()

  _hpcsample_header_version(version "${${include_dir}}" "${ARG_VERSION_PATTERN}" "${ARG_VERSION_IN}")
  if(version)
    string(PREPEND version "${ARG_VERSION_PREFIX}")
    if(ARG_AT_LEAST AND version VERSION_LESS ARG_AT_LEAST)
      set(problem "the copy in ${${include_dir}} is ${version}, but ${ARG_AT_LEAST} is needed")
    endif()
  endif()

  if(problem)
    # Forget a half-found or old copy, so that the next configure looks again.
    unset(${include_dir} CACHE)
    foreach(library IN LISTS ARG_LIBRARIES)
      unset(${ARG_PACKAGE}_${library}_LIBRARY CACHE)
    endforeach()
    if(ARG_OPTIONAL)
      list(JOIN ARG_DEBIAN " " debian)
      message(STATUS "Building without ${ARG_PACKAGE}: ${problem}. It is in ${debian} (Debian, "
                     "Ubuntu) and ${ARG_SPACK} (Spack).")
    else()
      hpcsample_lacks("${ARG_PACKAGE}: ${problem}" ${ARG_SPACK} ${ARG_DEBIAN})
    endif()
    return()
  endif()

  if(ARG_SYMBOL)
    _hpcsample_carry(libraries ${ARG_SYMBOL} "${ARG_CARRIES}"
                     "${HPCSAMPLE_PC_${name}_STATIC_LIBRARY_DIRS}")
  endif()
  add_library(dep::${name} INTERFACE IMPORTED GLOBAL)
  target_include_directories(dep::${name} INTERFACE "${${include_dir}}")
  target_link_libraries(dep::${name} INTERFACE ${libraries})

  string(STRIP "${ARG_PACKAGE} ${version}" title)
  string(JOIN " " copies "${${include_dir}}/${ARG_HEADER}" ${libraries})
  message(STATUS "Using ${title}: ${copies}")
  set_property(GLOBAL APPEND PROPERTY HPCSAMPLE_LIBRARIES ${libraries})
  # By these the tarball finds the licences of what is compiled in.
  set_property(GLOBAL APPEND PROPERTY HPCSAMPLE_HEADERS "${${include_dir}}/${ARG_HEADER}")
  list(APPEND HPCSAMPLE_DEPENDENCIES "${title}")
  set(HPCSAMPLE_DEPENDENCIES "${HPCSAMPLE_DEPENDENCIES}" PARENT_SCOPE)
endfunction()
