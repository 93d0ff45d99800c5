hpcsample_library(findings USES analysis PRIVATE dep::fmt)
set_target_properties(hpcsample_findings PROPERTIES UNITY_BUILD ON)
