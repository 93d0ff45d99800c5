hpcsample_library(test_support USES base)
target_compile_definitions(hpcsample_test_support PRIVATE
  HPCSAMPLE_BUILD_DIR="${PROJECT_BINARY_DIR}" HPCSAMPLE_HELPER_DIR="${HPCSAMPLE_HELPER_DIR}")
target_compile_options(hpcsample_test_support PRIVATE -O0)
