add_executable(bench_record record.cpp)
target_link_libraries(bench_record PRIVATE hpcsample_record hpcsample_test_support)
set_target_properties(bench_record PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
