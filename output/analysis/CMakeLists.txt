hpcsample_library(analysis USES base format pack PRIVATE hpcsample_names hpcsample_loops dep::fmt Threads::Threads)
set_target_properties(hpcsample_analysis PROPERTIES UNITY_BUILD ON)
