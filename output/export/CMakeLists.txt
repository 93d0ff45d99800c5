hpcsample_library(export USES analysis PRIVATE hpcsample_findings dep::fmt dep::protozero dep::zlib)
set_target_properties(hpcsample_export PROPERTIES UNITY_BUILD ON)
