hpcsample_library(supervisor USES base arguments proc events engine capture record counters
                  PRIVATE dep::fmt)
# In a generator expression, a comma would start another argument.
string(REPLACE "," "+" sanitizers "${HPCSAMPLE_SANITIZE}")
target_compile_definitions(hpcsample_supervisor PRIVATE HPCSAMPLE_SANITIZED=$<BOOL:${sanitizers}>)
