hpcsample_test(format USES format test_support LABELS asan)

# Under Clang, `-DHPCSAMPLE_FUZZ=ON` and the target `fuzz_reader`: see docs/formats.md.
option(HPCSAMPLE_FUZZ "Build the libFuzzer target for the profile reader" OFF)
if(HPCSAMPLE_FUZZ)
  file(GLOB fuzzed "${PROJECT_SOURCE_DIR}/output/format/*.cpp")
  add_executable(fuzz_reader fuzz/reader.cpp ${fuzzed})
  set_target_properties(fuzz_reader PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  set(instrumented -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_compile_options(fuzz_reader PRIVATE -g -O1 ${instrumented})
  target_link_libraries(fuzz_reader PRIVATE hpcsample_base dep::zlib ${instrumented})
endif()
