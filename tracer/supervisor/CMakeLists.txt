hpcsample_library(supervisor USES base arguments proc events engine capture record counters
                  PRIVATE dep::fmt)
target_compile_definitions(hpcsample_supervisor PRIVATE
  HPCSAMPLE_SANITIZED=$<BOOL:${HPCSAMPLE_SANITIZE}>)
