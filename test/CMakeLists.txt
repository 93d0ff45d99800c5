# What the tests with each label need, so that a sanitizer build makes no more than that.
add_custom_target(tests_asan)
add_custom_target(tests_tsan)

# hpcsample_test(NAME [ALONE] [USES our libraries...] [PRIVATE others...] [NEEDS targets...]
#                [LABELS asan tsan] [ASAN_FILTER pattern] [TSAN_FILTER pattern])
# Builds this folder's sources as one GoogleTest program. CI runs it again under the sanitizers that
# LABELS names, there with the given --gtest_filter. ALONE is for tests that compare a profile
# with known times: beside another test, the sampler may lack a CPU for whole phases of the target.
function(hpcsample_test name)
  cmake_parse_arguments(ARG "ALONE" "ASAN_FILTER;TSAN_FILTER" "USES;PRIVATE;NEEDS;LABELS" ${ARGN})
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
  foreach(label IN LISTS ARG_LABELS)
    add_dependencies(tests_${label} test_${name})
  endforeach()
  set(filter)
  if(HPCSAMPLE_SANITIZE MATCHES "address" AND ARG_ASAN_FILTER)
    set(filter "--gtest_filter=${ARG_ASAN_FILTER}")
  elseif(HPCSAMPLE_SANITIZE MATCHES "thread" AND ARG_TSAN_FILTER)
    set(filter "--gtest_filter=${ARG_TSAN_FILTER}")
  endif()
  add_test(NAME ${name} COMMAND test_${name} ${filter})
  set_tests_properties(${name} PROPERTIES LABELS "${ARG_LABELS}" TIMEOUT 600
                       RUN_SERIAL ${ARG_ALONE})
endfunction()

add_test(NAME layers COMMAND "${CMAKE_COMMAND}" "-DSOURCE_DIR=${PROJECT_SOURCE_DIR}"
         -P "${CMAKE_CURRENT_SOURCE_DIR}/layers.cmake")
add_test(NAME architecture COMMAND "${CMAKE_COMMAND}" "-DSOURCE_DIR=${PROJECT_SOURCE_DIR}"
         -P "${CMAKE_CURRENT_SOURCE_DIR}/architecture.cmake")

hpcsample_add_subfolders(support targets unit e2e bench fuzz)
