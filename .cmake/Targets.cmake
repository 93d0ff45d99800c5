# How every folder becomes a target.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# With CMAKE_UNITY_BUILD, each target is one translation unit.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# The build tree has the installed tree's shape, so the helper is found the same way in both.
set(HPCSAMPLE_HELPER_DIR "${CMAKE_INSTALL_LIBEXECDIR}/hpcsample")
file(RELATIVE_PATH HPCSAMPLE_HELPER_FROM_PROGRAM "${CMAKE_INSTALL_FULL_BINDIR}"
     "${CMAKE_INSTALL_FULL_LIBEXECDIR}/hpcsample")

add_library(hpcsample_options INTERFACE)
target_include_directories(hpcsample_options INTERFACE "${PROJECT_SOURCE_DIR}")
target_compile_options(hpcsample_options INTERFACE
  -Wall -Wextra -Wshadow -Wno-missing-field-initializers
  $<$<BOOL:${HPCSAMPLE_WERROR}>:-Werror>)

if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # The warning is meant for headers, and GCC takes every included source for one.
  target_compile_options(hpcsample_options INTERFACE -Wno-subobject-linkage)
endif()
if(HPCSAMPLE_SANITIZE)
  # Only what links these options is instrumented, so the programs that tests profile are not.
  target_compile_options(hpcsample_options INTERFACE
    -fsanitize=${HPCSAMPLE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(hpcsample_options INTERFACE -fsanitize=${HPCSAMPLE_SANITIZE})
endif()

# Adds each folder at or below the given ones that has a CMakeLists.txt.
function(hpcsample_add_subfolders)
  foreach(top IN LISTS ARGN)
    file(GLOB_RECURSE lists CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${top}/CMakeLists.txt")
    foreach(list IN LISTS lists)
      get_filename_component(folder "${list}" DIRECTORY)
      add_subdirectory("${folder}")
    endforeach()
  endforeach()
endfunction()

# hpcsample_library(NAME [USES our libraries...] [PRIVATE third-party libraries...])
# Builds this folder's sources, except main.cpp, as hpcsample_NAME.
function(hpcsample_library name)
  cmake_parse_arguments(ARG "" "" "USES;PRIVATE" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  list(TRANSFORM ARG_USES PREPEND hpcsample_)
  add_library(hpcsample_${name} STATIC ${sources})
  target_link_libraries(hpcsample_${name} PUBLIC hpcsample_options ${ARG_USES}
                        PRIVATE ${ARG_PRIVATE})
endfunction()
