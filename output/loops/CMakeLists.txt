hpcsample_library(loops USES base format names loop_finder PRIVATE dep::fmt)
set_target_properties(hpcsample_loops PROPERTIES UNITY_BUILD ON)
