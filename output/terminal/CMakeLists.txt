hpcsample_library(terminal USES analysis PRIVATE dep::fmt)
set_target_properties(hpcsample_terminal PROPERTIES UNITY_BUILD ON)
