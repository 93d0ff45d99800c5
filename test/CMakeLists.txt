find_package(GTest REQUIRED)

# hpcsample_test(NAME [USES our libraries...] [PRIVATE others...] [NEEDS targets...])
# Builds this folder's sources as one GoogleTest program.
function(hpcsample_test name)
  cmake_parse_arguments(ARG "" "" "USES;PRIVATE;NEEDS" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(TRANSFORM ARG_USES PREPEND hpcsample_)
  add_executable(test_${name} ${sources})
  set_target_properties(test_${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  target_link_libraries(test_${name} PRIVATE hpcsample_options GTest::gtest_main GTest::gmock
                        ${ARG_USES} ${ARG_PRIVATE})
  target_compile_definitions(test_${name} PRIVATE
    HPCSAMPLE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" HPCSAMPLE_BUILD_DIR="${PROJECT_BINARY_DIR}")
  # Tests need no optimising, and compile three times as fast without.
  target_compile_options(test_${name} PRIVATE -O0)
  if(ARG_NEEDS)
    add_dependencies(test_${name} ${ARG_NEEDS})
  endif()
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

hpcsample_add_subfolders(support targets unit e2e bench)
