# A program of its own, so that the sampler does not load libarchive and all that it brings.
add_executable(hpcunpack main.cpp)
target_link_libraries(hpcunpack PRIVATE hpcsample_base dep::archive)
set_target_properties(hpcunpack PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${HPCSAMPLE_HELPER_DIR}")
