# hpcsample holds the server too, for launchers that copy it alone to the nodes.
hpcsample_library(helper USES symbols)

add_executable(hpcfnbounds main.cpp)
target_link_libraries(hpcfnbounds PRIVATE hpcsample_helper)
target_compile_definitions(hpcfnbounds PRIVATE HPCFNBOUNDS_VERSION="${PROJECT_VERSION}")
set_target_properties(hpcfnbounds PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${HPCSAMPLE_HELPER_DIR}")
