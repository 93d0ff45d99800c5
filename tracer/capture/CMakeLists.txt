hpcsample_library(capture USES unwind jit proc arch events PRIVATE dep::fmt Threads::Threads)

target_compile_definitions(hpcsample_capture PRIVATE
  HPCSAMPLE_HELPER_FROM_PROGRAM="${HPCSAMPLE_HELPER_FROM_PROGRAM}")
