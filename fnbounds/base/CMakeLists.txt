hpcsample_library(base PRIVATE dep::fmt dep::utf8proc)
target_compile_definitions(hpcsample_base PRIVATE
  HPCSAMPLE_HELPER_FROM_PROGRAM="${HPCSAMPLE_HELPER_FROM_PROGRAM}")
