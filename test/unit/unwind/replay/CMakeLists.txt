hpcsample_library(replay USES capture test_support)
target_compile_definitions(hpcsample_replay PRIVATE HPCSAMPLE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
