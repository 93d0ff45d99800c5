add_executable(name_addresses main.cpp)
set_target_properties(name_addresses PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_link_libraries(name_addresses PRIVATE hpcsample_options hpcsample_names)
target_compile_options(name_addresses PRIVATE -O0)

add_test(NAME names_matrix COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/matrix" "${PROJECT_BINARY_DIR}")
set_tests_properties(names_matrix PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
