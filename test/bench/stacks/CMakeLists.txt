add_executable(bench_unwind main.cpp)
target_link_libraries(bench_unwind PRIVATE hpcsample_replay)
add_dependencies(bench_unwind hpcfnbounds)
set_target_properties(bench_unwind PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
