hpcsample_library(terminal USES analysis PRIVATE hpcsample_findings dep::fmt)
set_target_properties(hpcsample_terminal PROPERTIES UNITY_BUILD ON)
