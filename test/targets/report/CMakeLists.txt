add_executable(uneven_region uneven_region.c)
target_compile_options(uneven_region PRIVATE -O2 -g -fopenmp)
target_link_options(uneven_region PRIVATE -fopenmp)
set_target_properties(uneven_region PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/targets")
