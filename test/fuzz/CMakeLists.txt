option(HPCSAMPLE_FUZZ "Build the fuzz targets, as test/fuzz/run does" OFF)
if(NOT HPCSAMPLE_FUZZ)
  return()
endif()

add_library(plain_storage OBJECT plain_storage.cpp)
target_link_options(plain_storage INTERFACE
  LINKER:--wrap=crc32_z,--wrap=ZSTD_compressCCtx,--wrap=ZSTD_decompressDCtx)

add_executable(fuzz main.cpp measurement_targets.cpp process_targets.cpp)
target_link_libraries(fuzz PRIVATE plain_storage hpcsample_cli -fsanitize=fuzzer)

add_executable(hpcsample_for_seeds "${PROJECT_SOURCE_DIR}/tracer/cli/main.cpp")
target_link_libraries(hpcsample_for_seeds PRIVATE plain_storage hpcsample_cli hpcsample_helper)
add_executable(fuzz_extract extract.cpp)
target_link_libraries(fuzz_extract PRIVATE plain_storage hpcsample_pack)

set_target_properties(fuzz hpcsample_for_seeds fuzz_extract PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
