hpcsample_library(cli USES base arguments mpi stacks doctor record supervisor counters cli_report)
target_compile_definitions(hpcsample_cli PRIVATE
  HPCSAMPLE_VERSION="${PROJECT_VERSION}" HPCSAMPLE_BUILT_WITH="${HPCSAMPLE_BUILT_WITH}")

add_executable(hpcsample main.cpp)
target_link_libraries(hpcsample PRIVATE hpcsample_cli hpcsample_helper)
set_target_properties(hpcsample PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
