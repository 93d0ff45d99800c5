add_executable(hpcfnbounds main.cpp listing.cpp server.cpp)
target_link_libraries(hpcfnbounds PRIVATE hpcsample_symbols)
target_compile_definitions(hpcfnbounds PRIVATE HPCFNBOUNDS_VERSION="${PROJECT_VERSION}")
set_target_properties(hpcfnbounds PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${HPCSAMPLE_HELPER_DIR}")
